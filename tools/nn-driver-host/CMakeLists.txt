# The runtime holds a copy of this program, so it is kept small.
add_executable(nn-driver-host main.cpp Server.cpp)
target_link_libraries(nn-driver-host PRIVATE NNRuntimeDrivers)
target_link_options(nn-driver-host PRIVATE
  LINKER:$<IF:$<BOOL:${APPLE}>,-dead_strip,--gc-sections> $<$<CONFIG:Release>:-s>)
if(WIN32)
  # It runs from a temporary folder, where no DLL is.
  target_link_options(nn-driver-host PRIVATE -static)
elseif(NN_PLATFORM STREQUAL Android)
  # An app can install it only as one of its libraries.
  set_target_properties(nn-driver-host PROPERTIES PREFIX lib SUFFIX .so)
endif()
