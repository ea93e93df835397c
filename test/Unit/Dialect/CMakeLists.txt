nn_compiler_tool(nn-dialect-tests ControlFlowTest.cpp DimTest.cpp LINK NNDialect GTest::gtest_main)
set_target_properties(nn-dialect-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME dialect COMMAND nn-dialect-tests)
