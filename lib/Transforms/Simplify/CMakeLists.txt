nn_compiler_library(NNSimplify
  AffinePatterns.cpp
  CancelTransposes.cpp
  CompositePatterns.cpp
  FuseOps.cpp
  FuseQuantization.cpp
  HoistElementwise.cpp
  HoistProducts.cpp
  InferShapes.cpp
  ProductPatterns.cpp
  ReleaseWeights.cpp
  TieState.cpp
  TrimOutputs.cpp
  LINK NNDialect)
