set(source ${CMAKE_CURRENT_SOURCE_DIR}/LegacyOps.td)
nn_tablegen(${source} CodeGen/Upgrade/LegacyOps.h.inc -gen-op-decls
  -op-exclude-regex=nncpu.export)
nn_tablegen(${source} CodeGen/Upgrade/LegacyOps.cpp.inc -gen-op-defs
  -op-exclude-regex=nncpu.export)

nn_compiler_library(NNCodeGenUpgrade
  Upgrade.cpp
  LINK NNCodeGenCPU NNCodeGenGPU)
