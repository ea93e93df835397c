add_subdirectory(nn-opt)
add_subdirectory(nn-translate)
