# The digit classifier on Arm's MPS2 and MPS3 boards, as QEMU has them. It needs
# nn-mlir's runtime for the same core.
cmake_minimum_required(VERSION 3.25)
project(firmware LANGUAGES C)

find_package(nn-mlir REQUIRED)
nn_add_model(digits-model MODEL ../digits/digits.tflite NAME digits)

add_executable(firmware main.c board.c)
target_link_libraries(firmware PRIVATE digits-model)
target_link_options(firmware PRIVATE -nostartfiles -T${CMAKE_CURRENT_SOURCE_DIR}/board.ld)
