find_program(NN_FLATC flatc REQUIRED)

set(folder ${NN_GENERATED_DIR}/nn/Import/TFLite)
add_custom_command(OUTPUT ${folder}/Schema_generated.h
  COMMAND ${NN_FLATC} --cpp --scoped-enums --gen-all --reflect-names --no-warnings
          -o ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/Reader/Schema.fbs
  DEPENDS Reader/Enums.fbs Reader/Options.fbs Reader/Options2.fbs Reader/Schema.fbs)

nn_compiler_library(NNImportTFLite
  ${folder}/Schema_generated.h
  Import.cpp
  Node.cpp
  NodeSizes.cpp
  OpTable.cpp
  SubgraphImporter.cpp
  Variables.cpp
  Ops/BlockOps.cpp
  Ops/BranchOps.cpp
  Ops/ConstructionOps.cpp
  Ops/ContractionOps.cpp
  Ops/ConversionOps.cpp
  Ops/CustomOp.cpp
  Ops/DetectionOps.cpp
  Ops/ElementwiseOps.cpp
  Ops/GatherOps.cpp
  Ops/ImageOps.cpp
  Ops/LogicOps.cpp
  Ops/LoopOps.cpp
  Ops/LstmOps.cpp
  Ops/QuantizationOps.cpp
  Ops/RandomOps.cpp
  Ops/ReductionOps.cpp
  Ops/RnnOps.cpp
  Ops/ScatterOps.cpp
  Ops/ShapeOps.cpp
  Ops/SliceOps.cpp
  Ops/StableHloOps.cpp
  Ops/StateOps.cpp
  Ops/UnpoolingOps.cpp
  Ops/VolumeOps.cpp
  Ops/Utils/ControlFlow.cpp
  Ops/Utils/Product.cpp
  Ops/Utils/Recurrent.cpp
  Ops/Utils/Window.cpp
  Reader/ExternalData.cpp
  Reader/ModelFile.cpp
  Reader/Options.cpp
  Reader/QuantizedTypes.cpp
  Reader/Sparse.cpp
  Reader/StoredTypes.cpp
  Reader/TensorReader.cpp
  Reader/Versions.cpp
  LINK NNImportCommon flatbuffers)
