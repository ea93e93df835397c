nn_compiler_tool(nn-opt nn-opt.cpp LINK NNCompiler)
