find_program(NN_FLATC flatc REQUIRED)

set(schema_folder ${NN_GENERATED_DIR}/nn/Import/TFLite)
add_custom_command(OUTPUT ${schema_folder}/Schema_generated.h
  COMMAND ${NN_FLATC} --cpp --scoped-enums --gen-all --reflect-names --no-warnings
          -o ${schema_folder} ${CMAKE_CURRENT_SOURCE_DIR}/TFLite/Schema.fbs
  DEPENDS TFLite/Enums.fbs TFLite/Options.fbs TFLite/Options2.fbs
          TFLite/Schema.fbs)

nn_compiler_library(NNImport
  ${schema_folder}/Schema_generated.h
  ImportOptions.cpp
  InputValues.cpp
  Translations.cpp
  WeightFiles.cpp
  NNAPI/ArithmeticOps.cpp
  NNAPI/ControlOps.cpp
  NNAPI/DetectionOps.cpp
  NNAPI/ImageOps.cpp
  NNAPI/Import.cpp
  NNAPI/LookupOps.cpp
  NNAPI/MovementOps.cpp
  NNAPI/Node.cpp
  NNAPI/QuantizedLstmOps.cpp
  NNAPI/RecurrentOps.cpp
  TFLite/BlockOps.cpp
  TFLite/BranchOps.cpp
  TFLite/ContractionOps.cpp
  TFLite/ConstructionOps.cpp
  TFLite/ControlFlow.cpp
  TFLite/ConversionOps.cpp
  TFLite/DetectionOps.cpp
  TFLite/GatherOps.cpp
  TFLite/LogicOps.cpp
  TFLite/LoopOps.cpp
  TFLite/ScatterOps.cpp
  TFLite/StableHloOps.cpp
  TFLite/UnpoolingOps.cpp
  TFLite/VolumeOps.cpp
  TFLite/ElementwiseOps.cpp
  TFLite/ExternalData.cpp
  TFLite/ImageOps.cpp
  TFLite/Import.cpp
  TFLite/LstmOps.cpp
  TFLite/ModelFile.cpp
  TFLite/Node.cpp
  TFLite/NodeSizes.cpp
  TFLite/OpTable.cpp
  TFLite/Product.cpp
  TFLite/QuantizationOps.cpp
  TFLite/QuantizedTypes.cpp
  TFLite/Recurrent.cpp
  TFLite/RandomOps.cpp
  TFLite/ReductionOps.cpp
  TFLite/RnnOps.cpp
  TFLite/ShapeOps.cpp
  TFLite/SliceOps.cpp
  TFLite/Sparse.cpp
  TFLite/StateOps.cpp
  TFLite/SubgraphImporter.cpp
  TFLite/StoredTypes.cpp
  TFLite/TensorReader.cpp
  TFLite/UnknownOp.cpp
  TFLite/Usage.cpp
  TFLite/Variables.cpp
  TFLite/Window.cpp
  LINK
  NNBuilders NNFormats flatbuffers NNONNXSchema)

add_subdirectory(ONNX)
