// RUN: nn-opt %s --nn-expand-composites --cse | nn-opt | FileCheck %s

!x = tensor<2x4xf32>

// The variance is of the differences, which loses less than a mean of squares.
// CHECK-LABEL: @layer_norm
// CHECK: %[[MEAN:.*]] = nn.reduce mean %arg0 axes [1]
// CHECK: %[[D:.*]] = nn.sub %arg0, %[[MEAN]]
// CHECK: %[[SQUARES:.*]] = nn.mul %[[D]], %[[D]]
// CHECK: %[[VARIANCE:.*]] = nn.reduce mean %[[SQUARES]] axes [1]
// CHECK: %[[EPSILON:.*]] = nn.constant dense<2.500000e-01>
// CHECK: %[[SUM:.*]] = nn.add %[[VARIANCE]], %[[EPSILON]]
// CHECK: %[[FACTOR:.*]] = nn.rsqrt %[[SUM]]
// CHECK: %[[NORMAL:.*]] = nn.mul %[[D]], %[[FACTOR]]
// CHECK: %[[SCALED:.*]] = nn.mul %[[NORMAL]], %arg1
// CHECK: %[[Y:.*]] = nn.add %[[SCALED]], %arg2
// CHECK: return %[[Y]]
func.func @layer_norm(%x: !x, %scale: tensor<4xf32>, %bias: tensor<4xf32>) -> !x {
  %0 = nn.layer_norm %x, %scale, %bias epsilon 0.25 : (!x, tensor<4xf32>, tensor<4xf32>) -> !x
  return %0 : !x
}

// The softmax's division comes after the second product.
// CHECK-LABEL: @attention
// CHECK: %[[SCORES:.*]] = nn.matmul %arg0, %arg1 transpose_rhs
// CHECK: %[[SCALE:.*]] = nn.constant dense<5.000000e-01>
// CHECK: %[[SCALED:.*]] = nn.mul %[[SCORES]], %[[SCALE]]
// CHECK: %[[MASKED:.*]] = nn.add %[[SCALED]], %arg3
// CHECK: %[[MAX:.*]] = nn.reduce max %[[MASKED]] axes [1]
// CHECK: %[[GAP:.*]] = nn.sub %[[MASKED]], %[[MAX]]
// CHECK: %[[POWERS:.*]] = nn.exp %[[GAP]]
// CHECK: nn.reduce sum %[[POWERS]] axes [1]
// CHECK: %[[FACTORS:.*]] = nn.div
// CHECK: %[[MIXED:.*]] = nn.matmul %[[POWERS]], %arg2 :
// CHECK: nn.mul %[[MIXED]], %[[FACTORS]]
func.func @attention(%q: !x, %k: !x, %v: !x, %mask: tensor<2x2xf32>) -> !x {
  %0 = nn.attention %q, %k, %v, %mask scale 0.5 : (!x, !x, !x, tensor<2x2xf32>) -> !x
  return %0 : !x
}
