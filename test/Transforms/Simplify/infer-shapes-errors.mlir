// RUN: nn-opt %s --nn-infer-shapes --verify-diagnostics

func.func @main(%x: tensor<2xf32>) -> tensor<3xf32> {
  %0 = nn.exp %x : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @+1 {{gives shape [2], not [3]}}
  %1 = nn.neg %0 : (tensor<?xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
