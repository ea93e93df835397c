// RUN: nn-opt %s --canonicalize | nn-opt | FileCheck %s

!a = tensor<2x!quant.uniform<i8:f32, 0.5:-3>>
!b = tensor<2x!quant.uniform<u8:f32, 0.25:128>>

// CHECK-LABEL: @ops
func.func @ops(%x: tensor<2xf32>, %q: !b) -> (!a, tensor<2xf32>, tensor<2xui8>, tensor<2xi16>) {
  // CHECK: nn.quantize %arg0 : {{.*}} -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:-3>>
  %0 = nn.quantize %x : (tensor<2xf32>) -> !a
  // CHECK: nn.dequantize %arg1
  %1 = nn.dequantize %q : (!b) -> tensor<2xf32>
  // CHECK: nn.storage_cast %arg1 : {{.*}} -> tensor<2xui8>
  %2 = nn.storage_cast %q : (!b) -> tensor<2xui8>
  // CHECK: nn.saturate %arg0 min -3 max 200
  %3 = nn.saturate %x min -3 max 200 : (tensor<2xf32>) -> tensor<2xi16>
  return %0, %1, %2, %3 : !a, tensor<2xf32>, tensor<2xui8>, tensor<2xi16>
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: %[[OTHER:.*]] = nn.quantize %arg0
// CHECK-NEXT: return %arg0, %[[OTHER]]
func.func @round_trips(%q: !a) -> (!a, !b) {
  %x = nn.dequantize %q : (!a) -> tensor<2xf32>
  %same = nn.quantize %x : (tensor<2xf32>) -> !a
  %other = nn.quantize %x : (tensor<2xf32>) -> !b
  return %same, %other : !a, !b
}
