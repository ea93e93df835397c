// RUN: nn-opt %s --split-input-file --nn-partition --verify-diagnostics

func.func @main() -> tensor<1xi64> {
  // expected-error @+1 {{nothing gives the symbol s0 a value before it is used}}
  %0 = nn.sizes [s0] as [1] : tensor<1xi64>
  return %0 : tensor<1xi64>
}

// -----

func.func @main(%n: tensor<2xi32>) -> tensor<2xi32> {
  nn.size v0 = %n[0] : tensor<2xi32>
  // expected-error @+1 {{gives v0 a second value}}
  nn.size v0 = %n[1] : tensor<2xi32>
  return %n : tensor<2xi32>
}

// -----

// expected-error @+1 {{'tensor<?xf32>' does not say what its dynamic sizes are}}
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}
