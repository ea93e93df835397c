cmake_minimum_required(VERSION 3.25)

set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "C++ compiler")
project(use-rsqrt LANGUAGES CXX)

find_package(nn-mlir REQUIRED COMPONENTS dialect)
nn_add_plugin(use-rsqrt UseRsqrt.cpp)
