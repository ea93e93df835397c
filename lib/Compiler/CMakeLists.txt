nn_compiler_library(NNCompiler
  Backends.cpp
  Compile.cpp
  DeviceQuery.cpp
  Info.cpp
  Pipeline.cpp
  Progress.cpp
  Registration.cpp
  LINK NNCodeGenUpgrade NNImport NNPartition NNSchedule NNSimplify
       NNTargetCUDA NNTargetGraph NNTargetOpenCL NNTargetSim)
