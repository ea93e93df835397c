nn_compiler_tool(nn-calibrate nn-calibrate.cpp Probes.cpp LINK NNCompiler)
