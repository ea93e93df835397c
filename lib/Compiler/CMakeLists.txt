nn_compiler_library(NNCompiler
  Compile.cpp
  DeviceBackends.cpp
  DeviceQuery.cpp
  Info.cpp
  Load.cpp
  Pipeline.cpp
  Progress.cpp
  Registration.cpp
  LINK NNCodeGenUpgrade NNImport NNPartition NNSchedule NNSimplify
       NNTargetCUDA NNTargetGraph NNTargetOpenCL NNTargetSim NNTargetVulkan)
