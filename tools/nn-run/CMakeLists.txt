add_library(NNRunTool STATIC
  Array.cpp
  Calibrate.cpp
  Compare.cpp
  Destinations.cpp
  Dump.cpp
  Inputs.cpp
  ModelFile.cpp
  Npy.cpp
  Options.cpp
  OutputFolder.cpp
  Peak.cpp
  Profile.cpp
  Run.cpp
  Summary.cpp)
target_include_directories(NNRunTool PUBLIC .)
target_link_libraries(NNRunTool PUBLIC nnrt)

add_executable(nn-run main.cpp)
target_link_libraries(nn-run PRIVATE NNRunTool)
target_compile_definitions(nn-run PRIVATE NN_VERSION="${PROJECT_VERSION}")
if(NN_BUILD_COMPILER)
  add_dependencies(nn-run nn-calibrate)
endif()
