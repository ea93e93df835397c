find_package(GTest REQUIRED CONFIG)

add_subdirectory(Runtime)
