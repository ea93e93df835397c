# No operating system.
nn_runtime_sources(NNRuntimePlatform CORE ../FixedCpuFeatures.cpp Clock.cpp)
