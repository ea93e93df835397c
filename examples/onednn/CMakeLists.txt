# A project of its own, which needs only oneDNN and the installed headers.
cmake_minimum_required(VERSION 3.25)
project(nn-onednn LANGUAGES CXX)

find_path(NN_INCLUDE_DIR nn/Runtime/driver.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)

add_library(nn_onednn MODULE Driver.cpp Graph.cpp Lowering.cpp Program.cpp Step.cpp)
target_compile_features(nn_onednn PRIVATE cxx_std_20)
target_compile_options(nn_onednn PRIVATE -Wall -Wextra)
target_include_directories(nn_onednn PRIVATE ${NN_INCLUDE_DIR})
target_link_libraries(nn_onednn PRIVATE ${DNNL_LIBRARY})
target_link_options(nn_onednn PRIVATE -Wl,--no-undefined)
set_target_properties(nn_onednn PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden)
