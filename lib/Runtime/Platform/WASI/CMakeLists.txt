nn_runtime_sources(NNRuntimePlatform CORE ../Clock.cpp ../FixedCpuFeatures.cpp)
