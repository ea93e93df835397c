// What folds, and what is left to run time. test_arithmetic.py checks the values on every type.
// RUN: nn-opt %s --canonicalize | FileCheck %s

!pair = tensor<2xi32>

// CHECK-LABEL: @shapes
// CHECK-NEXT: nn.constant dense<[0, 35]>
// CHECK-NEXT: return
func.func @shapes() -> !pair {
  %shape = nn.constant dense<[2, 5, 7]> : tensor<3xi32>
  %picks = nn.constant dense<[2, 1]> : !pair
  %zeros = nn.constant dense<0> : !pair
  %at = nn.constant dense<1> : tensor<1xi32>
  %0 = nn.gather %shape, %picks axis 0 : (tensor<3xi32>, !pair) -> !pair
  %1 = nn.reduce product %0 axes [0] : (!pair) -> tensor<1xi32>
  %2 = nn.scatter %zeros, %at, %1 axis 0 : (!pair, tensor<1xi32>, tensor<1xi32>) -> !pair
  %3 = nn.cumsum %2 axis 0 : (!pair) -> !pair
  return %3 : !pair
}

// CHECK-LABEL: @inexact_stays
// CHECK: nn.exp
// CHECK: nn.pow
func.func @inexact_stays() -> (tensor<f32>, tensor<f32>) {
  %x = nn.constant dense<1.5> : tensor<f32>
  %0 = nn.exp %x : (tensor<f32>) -> tensor<f32>
  %1 = nn.pow %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @growth_stays
// CHECK: nn.add
func.func @growth_stays() -> tensor<1000x1000xi32> {
  %row = nn.constant dense<1> : tensor<1000xi32>
  %column = nn.constant dense<2> : tensor<1000x1xi32>
  %0 = nn.add %row, %column : (tensor<1000xi32>, tensor<1000x1xi32>) -> tensor<1000x1000xi32>
  return %0 : tensor<1000x1000xi32>
}
