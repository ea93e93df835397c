nn_compiler_tool(nn-compile nn-compile.cpp LINK NNCompiler)
add_dependencies(nn-compile nn-ask-driver)
