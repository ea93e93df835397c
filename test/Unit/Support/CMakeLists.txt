nn_compiler_tool(nn-support-tests ArenaTest.cpp LINK NNSupport GTest::gtest_main)
set_target_properties(nn-support-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME support COMMAND nn-support-tests)
