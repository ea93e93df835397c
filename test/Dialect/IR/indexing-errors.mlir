// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xi32>) {
  // expected-error @+1 {{lhs and rhs have one element type}}
  nn.compare eq %a, %b : (tensor<2x3xf32>, tensor<2x3xi32>) -> tensor<2x3xi1>
  return
}

// -----

func.func @f(%a: tensor<2x3xi1>, %b: tensor<2x3xf32>, %c: tensor<2x3xf32>) {
  // expected-error @+1 {{lhs and result have one element type}}
  nn.select %a, %b, %c : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{'f32' and 'i16' differ in width}}
  nn.bitcast %a : (tensor<2x3xf32>) -> tensor<2x3xi16>
  return
}

// -----

func.func @f(%a: tensor<2x3xcomplex<f32>>) {
  // expected-error @+1 {{operand #0 must be}}
  nn.cast %a : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xi1>, %b: tensor<2x3xi1>) {
  // expected-error @+1 {{operand #0 must be}}
  nn.shift_left %a, %b : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
  return
}

// -----

func.func @f(%a: tensor<2x3xi1>) {
  // expected-error @+1 {{cannot take the sum of booleans}}
  nn.reduce sum %a axes [0] : (tensor<2x3xi1>) -> tensor<1x3xi1>
  return
}

// -----

func.func @f(%a: tensor<1x2x2x1xi32>) {
  // expected-error @+1 {{cannot interpolate elements of type 'i32'}}
  nn.resize linear %a to [4, 4] sampling asymmetric : (tensor<1x2x2x1xi32>) -> tensor<1x4x4x1xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  nn.cumsum %a axis 2 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<4xi32>) {
  // expected-error @+1 {{the indices must have rank 2, but its shape is [4]}}
  nn.gather %a, %b axis 0 : (tensor<2x3xf32>, tensor<4xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x2xi32>) {
  // expected-error @+1 {{shapes [2, 3] and [4, 2] do not broadcast outside axis 0}}
  nn.gather %a, %b axis 0 : (tensor<2x3xf32>, tensor<4x2xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x1xi32>, %c: tensor<2x3xf32>) {
  // expected-error @+1 {{indices of shape [4, 1] do not broadcast to the updates' [2, 3]}}
  nn.scatter %a, %b, %c axis 0 : (tensor<2x3xf32>, tensor<4x1xi32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x1xi32>, %c: tensor<4x2xf32>) {
  // expected-error @+1 {{shapes [2, 3] and [4, 2] differ outside axis 0}}
  nn.scatter %a, %b, %c axis 0 : (tensor<2x3xf32>, tensor<4x1xi32>, tensor<4x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xi32>, %c: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot combine by the mean}}
  nn.scatter %a, %b, %c axis 0 combine mean : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot take 4 elements from the last axis of [2, 3]}}
  nn.top_k %a k 4 : (tensor<2x3xf32>) -> tensor<2x4xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>, %c: tensor<f32>, %d: tensor<f32>) {
  // expected-error @+1 {{the boxes must have shape [3, 4], not [2, 3]}}
  nn.non_max_suppression %a, %b, %c, %d count 3 : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<f32>, tensor<f32>) -> tensor<2x3xi32>
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %b: tensor<2x3xf32>, %c: tensor<f32>, %d: tensor<2x3xf32>) {
  // expected-error @+1 {{a threshold must have one element, but its shape is [2, 3]}}
  nn.non_max_suppression %a, %b, %c, %d count 3 : (tensor<3x4xf32>, tensor<2x3xf32>, tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs one block argument, of type 'memref<2xi32>'}}
  nn.procedure : tensor<2xi32> {
  ^bb0(%memory: memref<3xi32>):
  }
  return
}

// -----

func.func @f(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot start as a 'tensor<3xf32>'}}
  %0 = nn.procedure from %x : tensor<3xf32> : tensor<2xf32> {
  ^bb0(%memory: memref<2xf32>):
  }
  return
}
