nn_tablegen(Dialect/Base.td Dialect/Dialect.h.inc -gen-dialect-decls -dialect=nn)
nn_tablegen(Dialect/Base.td Dialect/Dialect.cpp.inc -gen-dialect-defs -dialect=nn)
nn_tablegen(Dialect/Base.td Dialect/Enums.h.inc -gen-enum-decls)
nn_tablegen(Dialect/Base.td Dialect/Enums.cpp.inc -gen-enum-defs)
nn_tablegen(Dialect/Base.td Dialect/Attributes.h.inc -gen-attrdef-decls)
nn_tablegen(Dialect/Base.td Dialect/Attributes.cpp.inc -gen-attrdef-defs)
nn_tablegen(Dialect/Base.td Dialect/Interfaces.h.inc -gen-op-interface-decls)
nn_tablegen(Dialect/Base.td Dialect/Interfaces.cpp.inc -gen-op-interface-defs)
nn_tablegen(Dialect/Ops.td Dialect/Ops.h.inc -gen-op-decls)
nn_tablegen(Dialect/Ops.td Dialect/Ops.cpp.inc -gen-op-defs)

nn_compiler_library(NNDialect
  ArithmeticFolds.cpp
  BuildSizes.cpp
  Constants.cpp
  ContractionOps.cpp
  ControlFlow.cpp
  ControlOps.cpp
  Decompose/Complex.cpp
  Decompose/Detection.cpp
  Decompose/Expr.cpp
  Decompose/Fourier.cpp
  Decompose/Indexing.cpp
  Decompose/Interpolation.cpp
  Decompose/Layers.cpp
  Decompose/Numeric.cpp
  Decompose/Random.cpp
  Decompose/Windows.cpp
  CustomOps.cpp
  Dialect.cpp
  Dim.cpp
  DimFunctions.cpp
  DimSyntax.cpp
  ElementwiseOps.cpp
  Estimate.cpp
  GraphBuilder.cpp
  GraphOp.cpp
  IndexingOps.cpp
  MovementFolds.cpp
  MovementOps.cpp
  Number.cpp
  Quantization.cpp
  QuantizationOps.cpp
  Recurrent/Layer.cpp
  Recurrent/Lstm.cpp
  Recurrent/Rnn.cpp
  Recurrent/Svdf.cpp
  ReductionOps.cpp
  Renaming.cpp
  Schedule.cpp
  ScheduleOps.cpp
  SizeFolds.cpp
  SizeOps.cpp
  SizeRules.cpp
  State.cpp
  Symbols.cpp
  Tensors.cpp
  Verification.cpp
  WeightCollector.cpp
  Weights.cpp
  LINK NNSupport)
