add_library(NNRunTool STATIC
  Array.cpp
  Calibrate.cpp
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
add_dependencies(nn-run nn-calibrate nn-driver-host)
