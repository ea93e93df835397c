nn_compiler_library(NNTargetVulkan
  Arithmetic.cpp
  Shader.cpp
  Spirv.cpp
  VulkanBackend.cpp
  LINK NNTargetGPUProgram)
