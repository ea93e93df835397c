find_package(Protobuf REQUIRED)

set(folder ${NN_GENERATED_DIR}/nn/Import/ONNX)
file(MAKE_DIRECTORY ${folder})
add_custom_command(OUTPUT ${folder}/Schema.pb.h ${folder}/Schema.pb.cc
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR}/Reader
          --cpp_out=${folder} Schema.proto
  DEPENDS Reader/Schema.proto)
add_custom_target(NNGenerateONNXSchema DEPENDS ${folder}/Schema.pb.h)
add_dependencies(NNGenerated NNGenerateONNXSchema)

add_library(NNONNXSchema STATIC ${folder}/Schema.pb.cc)
add_dependencies(NNONNXSchema NNGenerateONNXSchema)
target_compile_options(NNONNXSchema PRIVATE -fPIC -O1 -w)
target_link_libraries(NNONNXSchema PUBLIC protobuf::libprotobuf-lite)

nn_compiler_library(NNImportONNX
  HalfSums.cpp
  Import.cpp
  Inputs.cpp
  Node.cpp
  NodeAttributes.cpp
  OpTable.cpp
  Scope.cpp
  Ops/ActivationOps.cpp
  Ops/ArithmeticOps.cpp
  Ops/AttentionOps.cpp
  Ops/BertOps.cpp
  Ops/BlockOps.cpp
  Ops/BranchOps.cpp
  Ops/ConstructionOps.cpp
  Ops/ConversionOps.cpp
  Ops/ConvolutionOps.cpp
  Ops/DetectionOps.cpp
  Ops/EinsumOps.cpp
  Ops/FeatureOps.cpp
  Ops/FusedOps.cpp
  Ops/GatherOps.cpp
  Ops/GroupQueryOps.cpp
  Ops/IntegerProductOps.cpp
  Ops/LogicOps.cpp
  Ops/LoopOps.cpp
  Ops/LossOps.cpp
  Ops/MathOps.cpp
  Ops/MatrixOps.cpp
  Ops/NBitsOps.cpp
  Ops/NormalizationOps.cpp
  Ops/PackingOps.cpp
  Ops/PoolingOps.cpp
  Ops/QLinearOps.cpp
  Ops/QuantizationOps.cpp
  Ops/RandomOps.cpp
  Ops/RecurrentOps.cpp
  Ops/ReductionOps.cpp
  Ops/ResizeOps.cpp
  Ops/RotaryOps.cpp
  Ops/SamplingOps.cpp
  Ops/ScatterOps.cpp
  Ops/SelectionOps.cpp
  Ops/SequenceOps.cpp
  Ops/ShapeOps.cpp
  Ops/SignalOps.cpp
  Ops/SliceOps.cpp
  Ops/StateSpaceOps.cpp
  Ops/Utils/Activations.cpp
  Ops/Utils/Attention.cpp
  Ops/Utils/Conditional.cpp
  Ops/Utils/Indices.cpp
  Ops/Utils/Loop.cpp
  Ops/Utils/MatMul.cpp
  Ops/Utils/RecurrentLayer.cpp
  Ops/Utils/Resampler.cpp
  Ops/Utils/Rotation.cpp
  Ops/Utils/RunTimeAxes.cpp
  Ops/Utils/Sequence.cpp
  Ops/Utils/Window.cpp
  Reader/DataType.cpp
  Reader/InlineFunctions.cpp
  Reader/SortNodes.cpp
  Reader/TensorReader.cpp
  Reader/Versions.cpp
  LINK NNImportCommon NNONNXSchema)
