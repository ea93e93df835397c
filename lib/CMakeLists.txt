add_subdirectory(Dialect)
add_subdirectory(Compiler)
add_subdirectory(Support)
