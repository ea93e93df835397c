find_package(GTest REQUIRED CONFIG)

add_executable(nn-check-driver main.cpp Rules.cpp Subject.cpp)
target_include_directories(nn-check-driver PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_definitions(nn-check-driver PRIVATE
  NN_MODELS="${PROJECT_SOURCE_DIR}/test/EndToEnd/converted/")
target_compile_options(nn-check-driver PRIVATE -O0)
target_link_libraries(nn-check-driver PRIVATE NNRunTool GTest::gtest)
add_dependencies(nn-check-driver nn-compile nn-driver-host)
