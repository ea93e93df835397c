add_subdirectory(Dialect)
add_subdirectory(Import)
add_subdirectory(Compiler)
add_subdirectory(Support)
