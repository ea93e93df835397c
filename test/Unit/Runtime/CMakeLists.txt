set(inputs ${CMAKE_CURRENT_BINARY_DIR}/Inputs)

add_executable(nn-runtime-tests
  AllocationCount.cpp
  TestModel.cpp
  ToolTest.cpp
  Api/ApiTest.cpp
  Api/MemoryTest.cpp
  Cache/CacheTest.cpp
  Device/DeadlineTest.cpp
  Device/HealthTest.cpp
  Device/RecoveryTest.cpp
  Execution/CheckTest.cpp
  Execution/ControlTest.cpp
  Execution/DynamicTest.cpp
  Execution/ExecutionTest.cpp
  Execution/LadderTest.cpp
  Execution/PlanRaceTest.cpp
  Execution/PlanTest.cpp
  Execution/StateTest.cpp
  Execution/ThreadGovernorTest.cpp
  Execution/ThreadPoolTest.cpp
  Isolation/IsolationTest.cpp
  Isolation/PacketTest.cpp
  Isolation/SoakTest.cpp
  Platform/CpuFeaturesTest.cpp
  Platform/GuestTest.cpp)
target_include_directories(nn-runtime-tests PRIVATE .)
target_compile_definitions(nn-runtime-tests PRIVATE
  NN_TEST_INPUTS="${inputs}" NN_TEST_HOST="$<TARGET_FILE:nn-driver-host>")
add_dependencies(nn-runtime-tests nn-driver-host)
target_compile_options(nn-runtime-tests PRIVATE -O0)
target_link_libraries(nn-runtime-tests PRIVATE NNRunTool GTest::gmock_main)
set_target_properties(nn-runtime-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME runtime COMMAND nn-runtime-tests)

add_custom_target(nn-test-inputs)
add_dependencies(nn-runtime-tests nn-test-inputs)

function(nn_test_library name source)
  add_library(${name} MODULE Inputs/${source})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${inputs} C_STANDARD 99)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  add_dependencies(nn-test-inputs ${name})
endfunction()

nn_test_library(sim_payload sim_payload.c)
nn_test_library(times_two scale_model.c FACTOR=2)
nn_test_library(times_three scale_model.c FACTOR=3)
nn_test_library(foreign foreign.c)
nn_test_library(moody_driver moody_driver.c)
target_compile_options(moody_driver PRIVATE -Wno-unused-function -Wno-unused-parameter)

# Built only on request. It borrows the tests' model.
add_library(nn-bench-model OBJECT EXCLUDE_FROM_ALL AllocationCount.cpp TestModel.cpp)
set_target_properties(nn-bench-model PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(nn-bench-model PUBLIC .)
target_compile_definitions(nn-bench-model PUBLIC
  NN_TEST_INPUTS="${inputs}" NN_TEST_HOST="$<TARGET_FILE:nn-driver-host>")
target_link_libraries(nn-bench-model PUBLIC nnrt GTest::gmock_main)
add_executable(nn-runtime-bench EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/benchmarks/PoolBench.cpp ${PROJECT_SOURCE_DIR}/benchmarks/RuntimeBench.cpp)
target_link_libraries(nn-runtime-bench PRIVATE nn-bench-model)
add_dependencies(nn-runtime-bench nn-driver-host sim_payload)

# For scripts/soak.sh: the runtime, the host and these tests again, under a
# sanitizer. Each is one translation unit, which builds in a fifth of the time.
function(nn_sanitized_copy copy sanitizer)
  foreach(original IN LISTS ARGN)
    get_target_property(sources ${original} SOURCES)
    get_target_property(folder ${original} SOURCE_DIR)
    # These forbid the sanitizer's own system calls and threads.
    list(REMOVE_ITEM sources Platform/GuestTest.cpp)
    list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
    target_sources(${copy} PRIVATE ${sources})
  endforeach()
  target_compile_options(${copy} PRIVATE -fsanitize=${sanitizer} -O0 -gline-tables-only)
  target_link_options(${copy} PRIVATE -fsanitize=${sanitizer})
  set_target_properties(${copy} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${sanitizer})
endfunction()

# These override weak definitions, and so cannot share a unit with them.
foreach(source Api/DeviceHandles.cpp Api/LibraryApi.cpp Drivers/DriverFactory.cpp)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/lib/Runtime/${source}
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
get_target_property(runtime_libraries nnrt NN_LIBRARIES)
foreach(sanitizer thread address)
  set(host nn-driver-host-${sanitizer})
  set(tests nn-runtime-tests-${sanitizer})
  add_library(nnrt-objects-${sanitizer} OBJECT EXCLUDE_FROM_ALL)
  add_executable(${host} EXCLUDE_FROM_ALL)
  add_executable(${tests} EXCLUDE_FROM_ALL)
  nn_sanitized_copy(nnrt-objects-${sanitizer} ${sanitizer} ${runtime_libraries})
  nn_sanitized_copy(${host} ${sanitizer} nn-driver-host NNRuntimeNoHostImage)
  nn_sanitized_copy(${tests} ${sanitizer} nn-runtime-tests)
  target_include_directories(${tests} PRIVATE .)
  set_target_properties(${host} PROPERTIES
    OUTPUT_NAME nn-driver-host RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${sanitizer}/host)
  target_link_libraries(${host} PRIVATE nnrt-objects-${sanitizer})
  target_link_libraries(${tests} PRIVATE nnrt-objects-${sanitizer} NNRunTool GTest::gmock_main)
  target_compile_definitions(${tests} PRIVATE
    NN_TEST_INPUTS="${inputs}" NN_TEST_HOST="$<TARGET_FILE:${host}>")
  add_dependencies(${tests} ${host} nn-test-inputs)
endforeach()

add_subdirectory(Fuzz)
