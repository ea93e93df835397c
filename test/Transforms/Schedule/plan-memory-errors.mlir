// RUN: nn-opt %s --nn-plan-memory --verify-diagnostics

// expected-error @+1 {{the model needs nn-schedule to run first}}
module {
  func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> { return %x : tensor<1xf32> }
}
