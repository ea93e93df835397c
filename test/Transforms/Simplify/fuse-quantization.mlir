// RUN: nn-opt %s --nn-fuse-quantization | nn-opt | FileCheck %s

!a = !quant.uniform<i8:f32, 0.5:-3>
!b = !quant.uniform<i8:f32, 0.25:7>
!w = !quant.uniform<i8:f32:0, {0.5, 2.0}>

// CHECK-LABEL: @through_reshapes
// CHECK-NOT: quantize
// CHECK: nn.matmul {{.*}} : (tensor<1x4x!quant{{.*}}>, tensor<2x4x!quant{{.*}}>) -> tensor<1x2x!quant.uniform<i8:f32, 2.500000e-01:7>>
// CHECK-NOT: quantize
func.func @through_reshapes(%q: tensor<2x2x!a>) -> tensor<2x!b> {
  %c = nn.constant dense<1> : tensor<2x4xi8> -> tensor<2x4x!w>
  %w = nn.dequantize %c : (tensor<2x4x!w>) -> tensor<2x4xf32>
  %x = nn.dequantize %q : (tensor<2x2x!a>) -> tensor<2x2xf32>
  %0 = nn.reshape %x to [1, 4] : (tensor<2x2xf32>) -> tensor<1x4xf32>
  %1 = nn.matmul %0, %w transpose_rhs : (tensor<1x4xf32>, tensor<2x4xf32>) -> tensor<1x2xf32>
  %2 = nn.reshape %1 to [2] : (tensor<1x2xf32>) -> tensor<2xf32>
  %3 = nn.quantize %2 : (tensor<2xf32>) -> tensor<2x!b>
  return %3 : tensor<2x!b>
}

// CHECK-LABEL: @real_product
// CHECK-NEXT: nn.matmul %arg0, %arg0 : {{.*}} -> tensor<2x2xf32>
func.func @real_product(%q: tensor<2x2x!a>) -> tensor<2x2xf32> {
  %x = nn.dequantize %q : (tensor<2x2x!a>) -> tensor<2x2xf32>
  %0 = nn.matmul %x, %x : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// Only the input with another scale is converted.
// CHECK-LABEL: @concat
// CHECK-NEXT: %[[A:.*]] = nn.quantize %arg0
// CHECK-NEXT: nn.concat %[[A]], %arg1
// CHECK-NEXT: return
func.func @concat(%p: tensor<2x!a>, %q: tensor<2x!b>) -> tensor<4x!b> {
  %x = nn.dequantize %p : (tensor<2x!a>) -> tensor<2xf32>
  %y = nn.dequantize %q : (tensor<2x!b>) -> tensor<2xf32>
  %0 = nn.concat %x, %y axis 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %1 = nn.quantize %0 : (tensor<4xf32>) -> tensor<4x!b>
  return %1 : tensor<4x!b>
}

// The real result is needed too, so the op must stay real.
// CHECK-LABEL: @shared_result
// CHECK: nn.tanh {{.*}} -> tensor<2xf32>
// CHECK: nn.quantize
func.func @shared_result(%q: tensor<2x!a>) -> (tensor<2x!b>, tensor<2xf32>) {
  %x = nn.dequantize %q : (tensor<2x!a>) -> tensor<2xf32>
  %0 = nn.tanh %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = nn.quantize %0 : (tensor<2xf32>) -> tensor<2x!b>
  return %1, %0 : tensor<2x!b>, tensor<2xf32>
}

// CHECK-LABEL: @storage_casts_cancel
// CHECK-NEXT: %[[MOVED:.*]] = nn.transpose %arg0
// CHECK-NEXT: return %[[MOVED]]
func.func @storage_casts_cancel(%q: tensor<2x3x!a>) -> tensor<3x2x!a> {
  %0 = nn.storage_cast %q : (tensor<2x3x!a>) -> tensor<2x3xi8>
  %1 = nn.transpose %0 permutation [1, 0] : (tensor<2x3xi8>) -> tensor<3x2xi8>
  %2 = nn.storage_cast %1 : (tensor<3x2xi8>) -> tensor<3x2x!a>
  return %2 : tensor<3x2x!a>
}

// CHECK-LABEL: @transposed_weights
// CHECK: nn.matmul {{.*}} tensor<4x2x!quant.uniform<i8:f32:1,
func.func @transposed_weights(%q: tensor<1x4x!a>) -> tensor<1x2xf32> {
  %c = nn.constant dense<1> : tensor<2x4xi8> -> tensor<2x4x!w>
  %w = nn.dequantize %c : (tensor<2x4x!w>) -> tensor<2x4xf32>
  %t = nn.transpose %w permutation [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
  %x = nn.dequantize %q : (tensor<1x4x!a>) -> tensor<1x4xf32>
  %0 = nn.matmul %x, %t : (tensor<1x4xf32>, tensor<4x2xf32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}
