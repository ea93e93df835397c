// Each op verifies, and prints what parses again, in both forms.
// RUN: nn-opt %s | nn-opt | FileCheck %s
// RUN: nn-opt %s --mlir-print-op-generic | nn-opt | FileCheck %s

!t = tensor<2x3xf32>
!image = tensor<1x8x8x4xf32>

// CHECK-LABEL: @binary
func.func @binary(%a: !t, %b: tensor<3xf32>, %c: tensor<?x1x1xf32>) {
  // CHECK: nn.add %arg0, %arg1 activation relu6 :
  nn.add %a, %b activation relu6 : (!t, tensor<3xf32>) -> !t
  // CHECK: nn.sub %arg0, %arg2 : {{.*}} -> tensor<?x2x3xf32>
  nn.sub %a, %c : (!t, tensor<?x1x1xf32>) -> tensor<?x2x3xf32>
  // CHECK: nn.mul %arg0, %arg0 activation relu1 :
  nn.mul %a, %a activation relu1 : (!t, !t) -> !t
  // CHECK: nn.div %arg0, %arg0 activation relu :
  nn.div %a, %a activation relu : (!t, !t) -> !t
  // CHECK: nn.max %arg0, %arg0 :
  nn.max %a, %a : (!t, !t) -> !t
  // CHECK: nn.min %arg0, %arg0 :
  nn.min %a, %a : (!t, !t) -> !t
  // CHECK: nn.pow %arg0, %arg0 :
  nn.pow %a, %a : (!t, !t) -> !t
  // CHECK: nn.prelu %arg0, %arg0 :
  nn.prelu %a, %a : (!t, !t) -> !t
  return
}

// CHECK-LABEL: @unary
func.func @unary(%a: !t) {
  // CHECK: nn.abs %arg0 :
  nn.abs %a : (!t) -> !t
  // CHECK: nn.neg %arg0 :
  nn.neg %a : (!t) -> !t
  // CHECK: nn.floor %arg0 :
  nn.floor %a : (!t) -> !t
  // CHECK: nn.ceil %arg0 :
  nn.ceil %a : (!t) -> !t
  // CHECK: nn.round %arg0 :
  nn.round %a : (!t) -> !t
  // CHECK: nn.sqrt %arg0 :
  nn.sqrt %a : (!t) -> !t
  // CHECK: nn.rsqrt %arg0 :
  nn.rsqrt %a : (!t) -> !t
  // CHECK: nn.exp %arg0 :
  nn.exp %a : (!t) -> !t
  // CHECK: nn.log %arg0 :
  nn.log %a : (!t) -> !t
  // CHECK: nn.sin %arg0 :
  nn.sin %a : (!t) -> !t
  // CHECK: nn.cos %arg0 :
  nn.cos %a : (!t) -> !t
  // CHECK: nn.tanh %arg0 :
  nn.tanh %a : (!t) -> !t
  // CHECK: nn.sigmoid %arg0 :
  nn.sigmoid %a : (!t) -> !t
  // CHECK: nn.elu %arg0 :
  nn.elu %a : (!t) -> !t
  // CHECK: nn.hard_swish %arg0 :
  nn.hard_swish %a : (!t) -> !t
  // CHECK: nn.gelu %arg0 :
  nn.gelu %a : (!t) -> !t
  // CHECK: nn.copy %arg0 :
  nn.copy %a : (!t) -> !t
  // CHECK: nn.gelu %arg0 approximate :
  nn.gelu %a approximate : (!t) -> !t
  // CHECK: nn.clamp %arg0 min 0.000000e+00 max 0x7F800000 :
  nn.clamp %a min 0.0 max 0x7F800000 : (!t) -> !t
  return
}

// CHECK-LABEL: @contractions
func.func @contractions(%x: !image, %w: tensor<6x3x3x2xf32>, %b: tensor<6xf32>,
                        %d: tensor<1x3x3x8xf32>, %t: tensor<6x3x3x4xf32>, %m: tensor<6x4xf32>) {
  // CHECK: nn.conv2d %arg0, %arg1, %arg2 strides [2, 1] dilations [1, 2] padding [0, 1, 0, 0] activation relu :
  nn.conv2d %x, %w, %b strides [2, 1] dilations [1, 2] padding [0, 1, 0, 0] activation relu
      : (!image, tensor<6x3x3x2xf32>, tensor<6xf32>) -> tensor<1x4x4x6xf32>
  // CHECK: nn.depthwise_conv2d %arg0, %arg3 strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] :
  nn.depthwise_conv2d %x, %d strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]
      : (!image, tensor<1x3x3x8xf32>) -> tensor<1x8x8x8xf32>
  // CHECK: nn.transpose_conv2d %arg0, %arg4, %arg2 strides [2, 2] padding [0, 1, 0, -1] :
  nn.transpose_conv2d %x, %t, %b strides [2, 2] padding [0, 1, 0, -1]
      : (!image, tensor<6x3x3x4xf32>, tensor<6xf32>) -> tensor<1x16x18x6xf32>
  // CHECK: nn.matmul %arg0, %arg5, %arg2 transpose_rhs :
  nn.matmul %x, %m, %b transpose_rhs : (!image, tensor<6x4xf32>, tensor<6xf32>) -> tensor<1x8x8x6xf32>
  return
}

// CHECK-LABEL: @reductions
func.func @reductions(%x: !image) {
  // CHECK: nn.max_pool2d %arg0 window [3, 3] strides [2, 2] padding [0, 1, 0, 1] :
  nn.max_pool2d %x window [3, 3] strides [2, 2] padding [0, 1, 0, 1] : (!image) -> tensor<1x4x4x4xf32>
  // CHECK: nn.avg_pool2d %arg0 window [8, 8] strides [1, 1] padding [0, 0, 0, 0] activation relu :
  nn.avg_pool2d %x window [8, 8] strides [1, 1] padding [0, 0, 0, 0] activation relu : (!image) -> tensor<1x1x1x4xf32>
  // CHECK: nn.reduce mean %arg0 axes [1, 3] :
  nn.reduce mean %x axes [1, 3] : (!image) -> tensor<1x1x8x1xf32>
  // CHECK: nn.softmax %arg0 axis 3 :
  nn.softmax %x axis 3 : (!image) -> !image
  // CHECK: nn.log_softmax %arg0 axis 1 :
  nn.log_softmax %x axis 1 : (!image) -> !image
  return
}

// CHECK-LABEL: @movement
func.func @movement(%a: !t, %x: !image, %i: index, %f: f32) {
  // CHECK: %[[ONE:.*]] = nn.constant dense<1.000000e+00> : tensor<f32>
  %one = nn.constant dense<1.0> : tensor<f32>
  // CHECK: nn.constant dense_resource<pair> : tensor<2xf32>
  nn.constant dense_resource<pair> : tensor<2xf32>
  // CHECK: nn.reshape %arg0 to [6] :
  nn.reshape %a to [6] : (!t) -> tensor<6xf32>
  // CHECK: nn.broadcast %arg0 to [4, 2, 3] :
  nn.broadcast %a to [4, 2, 3] : (!t) -> tensor<4x2x3xf32>
  // CHECK: nn.transpose %arg0 permutation [1, 0] :
  nn.transpose %a permutation [1, 0] : (!t) -> tensor<3x2xf32>
  // CHECK: nn.slice %arg0 starts [1, 2] sizes [1, 2] strides [1, -2] :
  nn.slice %a starts [1, 2] sizes [1, 2] strides [1, -2] : (!t) -> tensor<1x2xf32>
  // CHECK: nn.concat %arg0, %arg0 axis 1 :
  nn.concat %a, %a axis 1 : (!t, !t) -> tensor<2x6xf32>
  // CHECK: nn.pad constant %arg0, %[[ONE]] low [0, 1] high [2, 0] :
  nn.pad constant %a, %one low [0, 1] high [2, 0] : (!t, tensor<f32>) -> tensor<4x4xf32>
  // CHECK: nn.pad reflect %arg0 low [1, 2] high [0, 0] :
  nn.pad reflect %a low [1, 2] high [0, 0] : (!t) -> tensor<3x5xf32>
  // CHECK: nn.resize linear %arg1 to [3, 5] sampling half_pixel :
  nn.resize linear %x to [3, 5] sampling half_pixel : (!image) -> tensor<1x3x5x4xf32>
  // CHECK: nn.load %arg0[%arg2, %arg2] checked [1] else %arg3 :
  nn.load %a[%i, %i] checked [1] else %f : !t -> f32
  return
}

// CHECK: pair: "0x040000000000803F00000040"
{-# dialect_resources: {builtin: {pair: "0x040000000000803F00000040"}} #-}
