nn_compiler_tool(nn-transforms-tests PlacementTest.cpp PlanSearchTest.cpp
  LINK NNPartition GTest::gtest_main)
set_target_properties(nn-transforms-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME transforms COMMAND nn-transforms-tests)
