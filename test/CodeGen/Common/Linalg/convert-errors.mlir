// RUN: nn-opt %s --nn-convert-to-linalg --verify-diagnostics

nn.region @r(%x: tensor<4xf32>) -> tensor<4xf32> attributes {device = "cpu"} {
  // expected-error @+1 {{'nn.layer_norm' op has no lowering to linalg}}
  %0 = nn.layer_norm %x, %x, %x epsilon 0.25 : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  nn.yield %0 : tensor<4xf32>
}
