find_package(Protobuf REQUIRED)

set(folder ${NN_GENERATED_DIR}/nn/Import/ONNX)
file(MAKE_DIRECTORY ${folder})
add_custom_command(OUTPUT ${folder}/Schema.pb.h ${folder}/Schema.pb.cc
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${folder}
          Schema.proto
  DEPENDS Schema.proto)
add_custom_target(NNGenerateONNXSchema DEPENDS ${folder}/Schema.pb.h)
add_dependencies(NNGenerated NNGenerateONNXSchema)

add_library(NNONNXSchema STATIC ${folder}/Schema.pb.cc)
add_dependencies(NNONNXSchema NNGenerateONNXSchema)
target_compile_options(NNONNXSchema PRIVATE -O1 -w)
target_link_libraries(NNONNXSchema PUBLIC protobuf::libprotobuf-lite)

target_sources(NNImport PRIVATE
  ActivationOps.cpp
  ArithmeticOps.cpp
  Attention.cpp
  AttentionOps.cpp
  BertOps.cpp
  BlockOps.cpp
  BranchOps.cpp
  ConstructionOps.cpp
  ConversionOps.cpp
  ConvolutionOps.cpp
  DataType.cpp
  DetectionOps.cpp
  EinsumOps.cpp
  FeatureOps.cpp
  Fork.cpp
  FusedOps.cpp
  GatherOps.cpp
  Import.cpp
  Indices.cpp
  InlineFunctions.cpp
  Inputs.cpp
  IntegerProductOps.cpp
  LogicOps.cpp
  LoopOps.cpp
  LossOps.cpp
  MathOps.cpp
  MatrixOps.cpp
  Node.cpp
  NodeAttributes.cpp
  NormalizationOps.cpp
  OpTable.cpp
  OrderNodes.cpp
  PackingOps.cpp
  PoolingOps.cpp
  QLinearOps.cpp
  QuantizationOps.cpp
  RecurrentLayer.cpp
  RecurrentOps.cpp
  RandomOps.cpp
  ReductionOps.cpp
  Repeat.cpp
  Resampler.cpp
  ResizeOps.cpp
  RotaryOps.cpp
  RunTimeAxes.cpp
  SamplingOps.cpp
  ScatterOps.cpp
  Scope.cpp
  SelectionOps.cpp
  Sequence.cpp
  SequenceOps.cpp
  ShapeOps.cpp
  SignalOps.cpp
  SliceOps.cpp
  StateSpaceOps.cpp
  TensorReader.cpp
  Versions.cpp
  Window.cpp)
