find_package(GTest REQUIRED CONFIG)

add_executable(nn-check-driver main.cpp Rules.cpp Subject.cpp Sweep.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS NN_VERSION="${PROJECT_VERSION}")
target_compile_options(nn-check-driver PRIVATE -O0)
target_link_libraries(nn-check-driver PRIVATE NNRunTool GTest::gtest)
add_dependencies(nn-check-driver nn-compile nn-driver-cases)

nn_compiler_tool(nn-driver-cases
  Cases/Candidates.cpp
  Cases/CaseBuilder.cpp
  Cases/Recipes.cpp
  Cases/main.cpp
  LINK NNCompiler)

# The driver that the kit itself is tested with. It reads graphs as the example does.
set(example ${PROJECT_SOURCE_DIR}/examples/onednn)
add_library(nn_reference MODULE
  Reference/Driver.cpp
  Reference/Ops.cpp
  Reference/Storage.cpp
  ${example}/Graph.cpp)
target_include_directories(nn_reference PRIVATE ${example})
target_compile_options(nn_reference PRIVATE $<$<CONFIG:Release>:-O1>)

# It finds its models from its own place, in the build folder and when installed.
set(models share/nn-mlir/driver-models)
foreach(name mobile_float32 mobile_int8 segmenter_float32 encoder_float32)
  configure_file(../EndToEnd/converted/${name}.tflite
    ${PROJECT_BINARY_DIR}/${models}/${name}.tflite COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/${models}/ DESTINATION ${models})
install(TARGETS nn-check-driver nn-driver-cases)
