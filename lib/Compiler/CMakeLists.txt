# Makes a file the text of a string literal, in nn/Compiler/<its name>.inc.
function(nn_embed file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${NN_GENERATED_DIR}/nn/Compiler/${name}.inc
    CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()

nn_embed(${PROJECT_SOURCE_DIR}/python/nn_mlir/_export.py)
nn_embed(Report.html)
nn_embed(Report.js)

nn_compiler_library(NNCompiler
  Compile.cpp
  DeviceBackends.cpp
  DeviceQuery.cpp
  FileFormat.cpp
  Info.cpp
  Load.cpp
  Pipeline.cpp
  Progress.cpp
  PyTorch.cpp
  Registration.cpp
  Report.cpp
  LINK NNCodeGenUpgrade NNImport NNPartition NNSchedule NNSimplify
       NNTargetCUDA NNTargetGraph NNTargetOpenCL NNTargetSim NNTargetVulkan)
