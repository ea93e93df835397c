# The runtime holds a copy of this program, so it is kept small.
add_executable(nn-driver-host main.cpp Server.cpp)
target_include_directories(nn-driver-host PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_link_libraries(nn-driver-host PRIVATE nnrt-objects)
target_link_options(nn-driver-host PRIVATE LINKER:--gc-sections $<$<CONFIG:Release>:-s>)
