// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @never_fits(%x: tensor<?xf32, #nn.dims<s0 + 5>>) {
  // expected-error @+1 {{cannot reshape [?] to [2, 2]}}
  %0 = nn.reshape %x to [2, 2] : (tensor<?xf32, #nn.dims<s0 + 5>>) -> tensor<2x2xf32>
  return
}

// -----

func.func @unknown_function() {
  // expected-error @+1 {{'mod' is not div, min, max or broadcast}}
  %0 = nn.iota mod(s0, 2) : tensor<?xi32>
  return
}

// -----

func.func @element_past_the_end(%n: tensor<2xi64>) {
  // expected-error @+1 {{cannot read element 2 of [2]}}
  nn.size v0 = %n[2] : tensor<2xi64>
  return
}

// -----

func.func @ranks_differ(%c: tensor<i1>, %x: tensor<2xf32>, %y: tensor<1x2xf32>) {
  // expected-error @+1 {{cannot pass a 'tensor<1x2xf32>' to a 'tensor<2xf32>'}}
  %0 = nn.if %c : (tensor<i1>) -> tensor<2xf32> { nn.yield %x : tensor<2xf32> } else { nn.yield %y : tensor<1x2xf32> }
  return
}

// -----

func.func @no_condition(%c: tensor<i1>) {
  // expected-error @+1 {{must yield a condition}}
  nn.loop %c () : (tensor<i1>) -> () { nn.yield }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{cannot hold [?, 3] in shape [3]}}
  %0 = nn.sizes [s0, 3] as [3] : tensor<3xi64>
  return
}

// -----

func.func @f(%n: tensor<2xi32>) {
  // expected-error @+1 {{needs a symbol, not s0 + 1}}
  nn.size s0 + 1 = %n[0] : tensor<2xi32>
  return
}

// -----

func.func @f(%n: tensor<2xi32>) {
  // expected-error @+1 {{cannot read element 2 of [2]}}
  nn.size s0 = %n[2] : tensor<2xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has 1 details for 2 places in its message}}
  nn.require [s0] else "%d by %d, or 100%%d" [s0]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{this size is too large}}
  %0 = nn.sizes [4611686018427387904 * 4] as [1] : tensor<1xi64>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'n0' is not a symbol, such as s0 or v1}}
  %0 = nn.sizes [n0] as [1] : tensor<1xi64>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'mod' is not div, min, max or broadcast}}
  %0 = nn.sizes [mod(s0, 2)] as [1] : tensor<1xi64>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'min' needs two operands}}
  %0 = nn.sizes [min(s0)] as [1] : tensor<1xi64>
  return
}
