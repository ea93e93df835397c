set(inputs ${CMAKE_CURRENT_BINARY_DIR}/Inputs)

add_executable(nn-runtime-tests
  AllocationCount.cpp
  ApiTest.cpp
  CacheTest.cpp
  ConformanceTest.cpp
  DynamicTest.cpp
  ExecutionTest.cpp
  GuestTest.cpp
  HealthTest.cpp
  IsolationTest.cpp
  LadderTest.cpp
  MemoryTest.cpp
  PacketTest.cpp
  SoakTest.cpp
  TestModel.cpp
  ThreadPoolTest.cpp
  ToolTest.cpp)
target_include_directories(nn-runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_definitions(nn-runtime-tests PRIVATE
  NN_TEST_INPUTS="${inputs}" NN_TEST_HOST="$<TARGET_FILE:nn-driver-host>")
add_dependencies(nn-runtime-tests nn-driver-host)
target_compile_options(nn-runtime-tests PRIVATE -O0)
target_link_libraries(nn-runtime-tests PRIVATE NNRunTool GTest::gmock_main)
set_target_properties(nn-runtime-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME runtime COMMAND nn-runtime-tests)

function(nn_test_library name source)
  add_library(${name} MODULE Inputs/${source})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${inputs} C_STANDARD 99)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  add_dependencies(nn-runtime-tests ${name})
endfunction()

nn_test_library(sim_payload sim_payload.c)
nn_test_library(times_two scale_model.c FACTOR=2)
nn_test_library(times_three scale_model.c FACTOR=3)
nn_test_library(foreign foreign.c)
nn_test_library(sum_driver sum_driver.c)
target_compile_options(sum_driver PRIVATE -Wno-unused-parameter)

# Built only on request. It borrows the tests' model.
add_executable(nn-runtime-bench EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/benchmarks/PoolBench.cpp
  ${PROJECT_SOURCE_DIR}/benchmarks/RuntimeBench.cpp TestModel.cpp)
target_include_directories(nn-runtime-bench PRIVATE . ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_definitions(nn-runtime-bench PRIVATE NN_TEST_INPUTS="${inputs}")
target_link_libraries(nn-runtime-bench PRIVATE nnrt GTest::gmock_main)
add_dependencies(nn-runtime-bench nn-driver-host sim_payload)

add_subdirectory(Fuzz)
