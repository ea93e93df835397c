add_subdirectory(Common)
add_subdirectory(NNAPI)
add_subdirectory(ONNX)
add_subdirectory(TFLite)

nn_compiler_library(NNImport Translations.cpp
  LINK NNImportNNAPI NNImportONNX NNImportTFLite)
