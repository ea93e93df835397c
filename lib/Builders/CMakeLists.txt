nn_compiler_library(NNBuilders
  Complex.cpp
  ControlFlow.cpp
  Detection.cpp
  Expr.cpp
  Fourier.cpp
  Indexing.cpp
  Interpolation.cpp
  Layers.cpp
  Numeric.cpp
  Random.cpp
  Windows.cpp
  Recurrent/Layer.cpp
  Recurrent/Lstm.cpp
  Recurrent/Rnn.cpp
  Recurrent/Svdf.cpp
  LINK NNDialect)
