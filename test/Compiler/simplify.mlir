// RUN: nn-opt %s --nn-simplify | nn-opt | FileCheck %s

// The reshape folds only once its shapes are known, and the sums are equal only after that.
// CHECK-LABEL: @main
// CHECK-NEXT: %[[E:.*]] = nn.exp %arg0 : (tensor<4xf32>) -> tensor<4xf32>
// CHECK-NEXT: %[[S:.*]] = nn.add %[[E]], %arg0
// CHECK-NEXT: %[[P:.*]] = nn.mul %[[S]], %[[S]] activation relu6
// CHECK-NEXT: return %[[P]] : tensor<4xf32>
func.func @main(%x: tensor<4xf32>) -> tensor<?xf32> {
  %0 = nn.exp %x : (tensor<4xf32>) -> tensor<?xf32>
  %1 = nn.reshape %0 to [4] : (tensor<?xf32>) -> tensor<4xf32>
  %2 = nn.add %0, %x : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  %3 = nn.add %1, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %unused = nn.log %x : (tensor<4xf32>) -> tensor<4xf32>
  %4 = nn.mul %2, %3 : (tensor<?xf32>, tensor<4xf32>) -> tensor<?xf32>
  %5 = nn.clamp %4 min 0.0 max 6.0 : (tensor<?xf32>) -> tensor<?xf32>
  return %5 : tensor<?xf32>
}
