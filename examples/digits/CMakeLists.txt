# A project of its own, which needs an installed nn-mlir.
cmake_minimum_required(VERSION 3.25)
project(digits LANGUAGES C)

find_package(nn-mlir REQUIRED)
nn_add_model(digits-model MODEL digits.tflite NAME digits DEVICES ../devices/sim-conv.json)

add_executable(digits main.c)
target_link_libraries(digits PRIVATE digits-model)
