add_executable(nn-transforms-tests PlanSearchTest.cpp)
target_link_libraries(nn-transforms-tests PRIVATE NNPlanSearch GTest::gtest_main)
set_target_properties(nn-transforms-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME transforms COMMAND nn-transforms-tests)
