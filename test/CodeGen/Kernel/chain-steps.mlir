// RUN: nn-opt %s --nn-pack-weights --canonicalize --nn-chain-steps | nn-opt | FileCheck %s

!bytes = tensor<8x16xui8>
!wide = tensor<8x16xi16>
!sums = tensor<8x1xi32>

// The first two steps would add up to 129, so each takes one of the last two.
// CHECK-LABEL: @not_neighbours
// CHECK: %[[ORDER:.*]] = nn.constant dense<{{\[\[\[}}2, 0, 2, 1, 3]]]>
// CHECK: nnkernel.conv %{{.*}}, %{{.*}}, %{{.*}}, %[[ORDER]] {{.*}} {chain = 2 : i64,
func.func @not_neighbours(%x: !bytes) -> !sums {
  %wide = nn.cast %x : (!bytes) -> !wide
  %w = nn.constant dense<[[60, 4, 0, 0, 60, 5, 0, 0, 60, 4, 0, 0, 60, 3, 0, 0]]> : tensor<1x16xi8>
  %0 = nn.matmul %wide, %w transpose_rhs : (!wide, tensor<1x16xi8>) -> !sums
  return %0 : !sums
}

// Opposite signs do not add up. The second step overflows alone, and so comes last.
// CHECK-LABEL: @one_left_over
// CHECK: nn.constant dense<{{\[\[\[}}1, 0, 2, 3, 4, 1]]]>
// CHECK: chain = 4
func.func @one_left_over(%x: tensor<8x20xui8>) -> !sums {
  %wide = nn.cast %x : (tensor<8x20xui8>) -> tensor<8x20xi16>
  %w = nn.constant dense<[[127, -128, 0, 0, 0, 0, 100, 29, 1, 0, 0, 0, 0, 0, 9, 9, 0, 0, 9, 9]]> : tensor<1x20xi8>
  %0 = nn.matmul %wide, %w transpose_rhs : (tensor<8x20xi16>, tensor<1x20xi8>) -> !sums
  return %0 : !sums
}

// CHECK-LABEL: @too_large
// CHECK-NOT: chain
// CHECK: return
func.func @too_large(%x: !bytes) -> !sums {
  %wide = nn.cast %x : (!bytes) -> !wide
  %w = nn.constant dense<65> : tensor<1x16xi8>
  %0 = nn.matmul %wide, %w transpose_rhs : (!wide, tensor<1x16xi8>) -> !sums
  return %0 : !sums
}

// CHECK-LABEL: @one_row
// CHECK-NOT: chain
// CHECK: return
func.func @one_row(%x: tensor<1x16xui8>) -> tensor<1x1xi32> {
  %wide = nn.cast %x : (tensor<1x16xui8>) -> tensor<1x16xi16>
  %w = nn.constant dense<1> : tensor<1x16xi8>
  %0 = nn.matmul %wide, %w transpose_rhs : (tensor<1x16xi16>, tensor<1x16xi8>) -> tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}
