// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>) {
  // expected-error @+1 {{needs strides, dilations and a static filter size above 0}}
  %0 = nnkernel.conv %x, %w strides [0, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>) -> tensor<1x4x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>) {
  // expected-error @+1 {{cannot multiply 'f32' by 'f32' into 'i32'}}
  %0 = nnkernel.conv %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>) -> tensor<1x4x4x8xi32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>) {
  // expected-error @+1 {{gives 16 pixels, which shape [15, 8] does not hold}}
  %0 = nnkernel.conv %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>) -> tensor<15x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>, %b: tensor<7xf32>) {
  // expected-error @+1 {{needs a bias of the result's type, with an element for each channel}}
  %0 = nnkernel.conv %x, %w, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>, tensor<7xf32>) -> tensor<1x4x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>) {
  // expected-error @+1 {{weights of shape [1, 1, 1, 1, 1, 8, 16, 1] are not packed for its input and result}}
  %0 = nnkernel.conv %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>) -> tensor<1x4x4x17xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x4xf32>) {
  // expected-error @+1 {{needs one filter and one output for each channel}}
  %0 = nnkernel.depthwise %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x4xf32>) -> tensor<1x4x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>) {
  // expected-error @+1 {{shape [1, 1, 1, 100] does not hold squares of tile 2 of an image of shape [1, 4, 4, 8]}}
  %0 = nnkernel.winograd_input %x tile 2 padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xf32>) -> tensor<1x1x1x100xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>) {
  // expected-error @+1 {{has no Winograd squares of that size}}
  %0 = nnkernel.conv %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] {winograd = 4}
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>) -> tensor<1x4x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xf32>, %w: tensor<1x1x1x1x1x8x16x1xf32>) {
  // expected-error @+1 {{has a fill or a sign, which only bytes can have}}
  %0 = nnkernel.conv %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] {fill = 1 : si32}
      : (tensor<1x4x4x8xf32>, tensor<1x1x1x1x1x8x16x1xf32>) -> tensor<1x4x4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x8xi8>, %w: tensor<1x1x1x1x1x2x16x4xi8>) {
  // expected-error @+1 {{needs a window just if it multiplies bytes by bytes}}
  %0 = nnkernel.conv %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x4x4x8xi8>, tensor<1x1x1x1x1x2x16x4xi8>) -> tensor<1x4x4x8xi32>
  return
}

// -----

!m = tensor<3x4xf32>
func.func @f(%x: !m) {
  // expected-error @+1 {{needs a view for each tensor, which stays inside it}}
  %0 = nnkernel.flash_attention %x, %x, %x {scale = 1.0 : f32, sizes = array<i64: 1, 3, 3, 4, 4>,
      query_view = array<i64: 0, 4>, key_view = array<i64: 1, 4>, value_view = array<i64: 0, 4>,
      result_view = array<i64: 0, 4>} : (!m, !m, !m) -> !m
  return
}

// -----

!m = tensor<3x4xf32>
func.func @f(%x: !m) {
  // expected-error @+1 {{needs five sizes}}
  %0 = nnkernel.flash_attention %x, %x, %x {scale = 1.0 : f32, sizes = array<i64: 3, 3, 4, 4>,
      query_view = array<i64: 0, 4>, key_view = array<i64: 0, 4>, value_view = array<i64: 0, 4>,
      result_view = array<i64: 0, 4>} : (!m, !m, !m) -> !m
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{lies either in a buffer, or at an offset}}
  %0 = nnkernel.kernel(%x) offset 0 buffer 1 : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    nn.yield %a : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs an argument of each input's type}}
  %0 = nnkernel.kernel(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<3xf32>):
    nn.yield %a : tensor<3xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{must end by yielding a value of its result type}}
  %0 = nnkernel.kernel(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    nn.yield
  }
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a root or an epilogue}}
  %0 = nnkernel.kernel(%x) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    nn.yield %a : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%x: tensor<1x48xf32>, %w: tensor<2x4x16xi32>, %s: tensor<2x1x16xf32>) {
  // expected-error @+1 {{needs codes, scales and zero points for whole blocks of its input}}
  %0 = nnkernel.block_product %x, %w, %s bits 4
      : (tensor<1x48xf32>, tensor<2x4x16xi32>, tensor<2x1x16xf32>) -> tensor<1x32xf32>
  return
}

// -----

func.func @f(%x: tensor<1x32xf32>, %w: tensor<2x4x16xi32>, %s: tensor<2x1x16xf32>) {
  // expected-error @+1 {{needs a result and a bias for each row and channel}}
  %0 = nnkernel.block_product %x, %w, %s bits 4
      : (tensor<1x32xf32>, tensor<2x4x16xi32>, tensor<2x1x16xf32>) -> tensor<2x32xf32>
  return
}

// -----

func.func @f(%x: tensor<1x1x4x8xui8>, %w: tensor<1x1x1x1x1x2x16x4xi8>, %b: tensor<8xi32>, %order: tensor<1x1x2xui16>) {
  // expected-error @+1 {{needs an order of its steps just if it has a chain}}
  %0 = nnkernel.conv %x, %w, %b, %order strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      {chain = 2, is_unsigned, window = array<i64: 1, 1>}
      : (tensor<1x1x4x8xui8>, tensor<1x1x1x1x1x2x16x4xi8>, tensor<8xi32>, tensor<1x1x2xui16>) -> tensor<1x1x4x8xi32>
  return
}
