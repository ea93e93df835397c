// RUN: nn-opt %s --nn-pack-weights --canonicalize | nn-opt | FileCheck %s
// RUN: nn-opt %s --nn-pack-weights=signed-bytes --canonicalize | FileCheck %s --check-prefix=SIGNED

!bytes = tensor<1x4x4x3xui8>
!wide = tensor<1x4x4x3xi16>
!sums = tensor<1x4x4x2xi32>

// The zero point fills the padding, and its products, 10 * 2 * 27, leave the bias. The 27
// weights of a channel are 7 steps.
// CHECK-LABEL: @zero_point
// CHECK: %[[BIAS:.*]] = nn.constant dense<-540> : tensor<2xi32>
// CHECK: nnkernel.conv %arg0, %{{.*}}, %[[BIAS]] {{.*}} {fill = 10 : si32, is_unsigned, small_pairs, window = array<i64: 3, 3>}
// CHECK-SAME: tensor<1x1x1x1x1x7x16x4xi8>
// SIGNED-LABEL: @zero_point
// SIGNED: nnkernel.conv {{.*}} {fill = -118 : si32, small_pairs, {{.*}} (tensor<1x4x4x3xi8>,
func.func @zero_point(%x: !bytes) -> !sums {
  %wide = nn.cast %x : (!bytes) -> !wide
  %zero = nn.constant dense<10> : tensor<i16>
  %centred = nn.sub %wide, %zero : (!wide, tensor<i16>) -> !wide
  %w = nn.constant dense<2> : tensor<2x3x3x3xi8>
  %0 = nn.conv2d %centred, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!wide, tensor<2x3x3x3xi8>) -> !sums
  return %0 : !sums
}

// CHECK-LABEL: @run_time_zero_point
// CHECK: %[[PADDED:.*]] = nn.pad constant %arg0, %{{.*}} low [0, 1, 1, 0]
// CHECK: nnkernel.conv %[[PADDED]], {{.*}} padding [0, 0, 0, 0]
func.func @run_time_zero_point(%x: !bytes, %z: tensor<ui8>) -> !sums {
  %wide = nn.cast %x : (!bytes) -> !wide
  %zero = nn.cast %z : (tensor<ui8>) -> tensor<i16>
  %centred = nn.sub %wide, %zero : (!wide, tensor<i16>) -> !wide
  %w = nn.constant dense<2> : tensor<2x3x3x3xi8>
  %0 = nn.conv2d %centred, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!wide, tensor<2x3x3x3xi8>) -> !sums
  return %0 : !sums
}

!row = tensor<1x2xi16>
!column = tensor<2x1xi16>
!sum = tensor<1x1xi32>

// 255 * (64 + 64) fits an i16, and 255 * (64 + 65) does not. Weights that span a byte are
// moved into one, and the others keep 16 bits.
// CHECK-LABEL: @weights
// CHECK: nnkernel.conv {{.*}} {is_unsigned, small_pairs, window
// CHECK: nnkernel.conv {{.*}} {is_unsigned, window
// CHECK: nnkernel.conv {{.*}} weight_offset = 73 : si32
// CHECK: nnkernel.conv {{.*}} (tensor<1x1x1x2xi16>, tensor<1x1x1x1x1x1x16x2xi16>)
func.func @weights(%x: tensor<1x2xui8>) -> (!sum, !sum, !sum, !sum) {
  %wide = nn.cast %x : (tensor<1x2xui8>) -> !row
  %a = nn.constant dense<[[64], [64]]> : !column
  %b = nn.constant dense<[[64], [65]]> : !column
  %c = nn.constant dense<[[200], [-55]]> : !column
  %d = nn.constant dense<[[200], [-56]]> : !column
  %0 = nn.matmul %wide, %a : (!row, !column) -> !sum
  %1 = nn.matmul %wide, %b : (!row, !column) -> !sum
  %2 = nn.matmul %wide, %c : (!row, !column) -> !sum
  %3 = nn.matmul %wide, %d : (!row, !column) -> !sum
  return %0, %1, %2, %3 : !sum, !sum, !sum, !sum
}
