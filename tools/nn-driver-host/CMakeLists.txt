# The runtime holds a copy of this program, so it is kept small.
add_executable(nn-driver-host main.cpp Server.cpp)
target_link_libraries(nn-driver-host PRIVATE NNRuntimeDrivers)
target_link_options(nn-driver-host PRIVATE LINKER:--gc-sections $<$<CONFIG:Release>:-s>)
