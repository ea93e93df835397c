nn_compiler_tool(nn-translate nn-translate.cpp LINK NNCompiler)
