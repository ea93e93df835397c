add_subdirectory(nn-opt)
add_subdirectory(nn-translate)
add_subdirectory(nn-run)
