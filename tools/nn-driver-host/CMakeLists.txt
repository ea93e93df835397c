add_executable(nn-driver-host main.cpp Server.cpp)
target_include_directories(nn-driver-host PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_link_libraries(nn-driver-host PRIVATE nnrt)
