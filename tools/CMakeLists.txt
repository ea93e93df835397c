add_subdirectory(nn-compile)
add_subdirectory(nn-opt)
add_subdirectory(nn-run)
add_subdirectory(nn-translate)
