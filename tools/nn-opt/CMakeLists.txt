nn_compiler_tool(nn-opt nn-opt.cpp LINK NNCompiler)

# Beside a shared NNCompiler, these would be second copies.
if(NOT NN_CONDA)
  set_target_properties(nn-opt PROPERTIES ENABLE_EXPORTS ON)
  foreach(library IN LISTS NN_DIALECT_LIBRARIES)
    target_sources(nn-opt PRIVATE $<TARGET_OBJECTS:${library}>)
  endforeach()
endif()
