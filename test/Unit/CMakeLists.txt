find_package(GTest REQUIRED CONFIG)

add_subdirectory(Dialect)
add_subdirectory(Runtime)
add_subdirectory(Support)
add_subdirectory(Transforms)
