// RUN: nn-opt %s --nn-form-attention --canonicalize | nn-opt | FileCheck %s

!tokens = tensor<5x4x8xf32>
!heads = tensor<4x5x8xf32>

// Heads are split and joined by strides, and two of the queries' read each of the keys'.
// CHECK-LABEL: @heads
// CHECK-NEXT: %[[Y:.*]] = nnkernel.flash_attention %arg0, %arg1, %arg1
// CHECK-SAME: key_view = array<i64: 0, 8, 2, 40, 2, 0>, query_view = array<i64: 0, 32, 4, 8>
// CHECK-SAME: result_view = array<i64: 0, 32, 4, 8>
// CHECK-SAME: sizes = array<i64: 4, 5, 5, 8, 8>
// CHECK-SAME: window = array<i64: -2, 0>
// CHECK-NEXT: return %[[Y]]
func.func @heads(%x: !tokens, %shared: tensor<2x1x5x8xf32>) -> !tokens {
  %q = nn.transpose %x permutation [1, 0, 2] : (!tokens) -> !heads
  %twice = nn.broadcast %shared to [2, 2, 5, 8] : (tensor<2x1x5x8xf32>) -> tensor<2x2x5x8xf32>
  %k = nn.reshape %twice to [4, 5, 8] : (tensor<2x2x5x8xf32>) -> !heads
  %0 = nn.attention %q, %k, %k scale 0.5 window [-2, 0] : (!heads, !heads, !heads) -> !heads
  %1 = nn.transpose %0 permutation [1, 0, 2] : (!heads) -> !tokens
  return %1 : !tokens
}

!square = tensor<8x8xf32>

// A row's elements must be neighbours.
// CHECK-LABEL: @columns
// CHECK-NEXT: %[[K:.*]] = nn.transpose
// CHECK-NEXT: nnkernel.flash_attention %arg0, %[[K]], %arg0
func.func @columns(%x: !square) -> !square {
  %k = nn.transpose %x permutation [1, 0] : (!square) -> !square
  %0 = nn.attention %x, %k, %x scale 0.5 : (!square, !square, !square) -> !square
  return %0 : !square
}

!doubles = tensor<8x8xf64>

// CHECK-LABEL: @doubles
// CHECK-NEXT: nn.attention
func.func @doubles(%x: !doubles) -> !doubles {
  %0 = nn.attention %x, %x, %x scale 0.5 : (!doubles, !doubles, !doubles) -> !doubles
  return %0 : !doubles
}

!past = tensor<?x8xf32, #nn.dims<s0>>
!all = tensor<?x8xf32, #nn.dims<s0 + 2>>

// A cache and its fresh rows are read where they lie, in parts that later ops merge.
// CHECK-LABEL: @cache
// CHECK: nnkernel.flash_attention %arg0, %arg0, %arg0 cache(%arg1, %arg1) {cached = #nn.dims<s0>, is_split
// CHECK: nn.reduce max
func.func @cache(%x: tensor<2x8xf32>, %past: !past) -> tensor<2x8xf32> {
  %k = nn.concat %past, %x axis 0 : (!past, tensor<2x8xf32>) -> !all
  %0 = nn.attention %x, %k, %k scale 1.0 : (tensor<2x8xf32>, !all, !all) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}
