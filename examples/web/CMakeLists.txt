# The digit classifier as a page. It needs nn-mlir's runtime for WebAssembly.
cmake_minimum_required(VERSION 3.25)
project(web LANGUAGES C)

find_package(nn-mlir REQUIRED)
nn_add_wasm_module(digits MODEL ../digits/digits.tflite)
configure_file(index.html index.html COPYONLY)
