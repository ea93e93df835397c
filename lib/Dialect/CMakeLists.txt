nn_tablegen(Dialect/IR/Dialect.td Dialect/IR/Dialect.h.inc -gen-dialect-decls -dialect=nn)
nn_tablegen(Dialect/IR/Dialect.td Dialect/IR/Dialect.cpp.inc -gen-dialect-defs -dialect=nn)
nn_tablegen(Dialect/IR/Attributes.td Dialect/IR/Enums.h.inc -gen-enum-decls)
nn_tablegen(Dialect/IR/Attributes.td Dialect/IR/Enums.cpp.inc -gen-enum-defs)
nn_tablegen(Dialect/IR/Attributes.td Dialect/IR/Attributes.h.inc -gen-attrdef-decls)
nn_tablegen(Dialect/IR/Attributes.td Dialect/IR/Attributes.cpp.inc -gen-attrdef-defs)
nn_tablegen(Dialect/IR/Interfaces.td Dialect/IR/Interfaces.h.inc -gen-op-interface-decls)
nn_tablegen(Dialect/IR/Interfaces.td Dialect/IR/Interfaces.cpp.inc -gen-op-interface-defs)
nn_tablegen(Dialect/IR/Ops.td Dialect/IR/Ops.h.inc -gen-op-decls)
nn_tablegen(Dialect/IR/Ops.td Dialect/IR/Ops.cpp.inc -gen-op-defs)

nn_compiler_library(NNDialect
  IR/ArithmeticFolds.cpp
  IR/ConstantOp.cpp
  IR/ContractionOps.cpp
  IR/ControlOps.cpp
  IR/CustomOps.cpp
  IR/Dialect.cpp
  IR/ElementwiseOps.cpp
  IR/GraphOp.cpp
  IR/IndexingOps.cpp
  IR/MovementFolds.cpp
  IR/MovementOps.cpp
  IR/Number.cpp
  IR/Permutations.cpp
  IR/QuantizationOps.cpp
  IR/ReductionOps.cpp
  IR/Schedule.cpp
  IR/ScheduleOps.cpp
  IR/SizeFolds.cpp
  IR/SizeOps.cpp
  IR/State.cpp
  IR/Tensors.cpp
  IR/Verification.cpp
  Shape/Dim.cpp
  Shape/DimFunctions.cpp
  Shape/DimSyntax.cpp
  Shape/DimUniquer.cpp
  Shape/Estimate.cpp
  Shape/Renaming.cpp
  Shape/SizeRules.cpp
  Shape/Symbols.cpp
  Utils/BlockWeights.cpp
  Utils/BuildSizes.cpp
  Utils/Constants.cpp
  Utils/GraphBuilder.cpp
  Utils/HalfWeights.cpp
  Utils/Quantization.cpp
  Utils/QuantizedWeights.cpp
  Utils/WeightCollector.cpp
  LINK NNSupport)
