nn_compiler_tool(nn-compile nn-compile.cpp LINK NNCompiler)
