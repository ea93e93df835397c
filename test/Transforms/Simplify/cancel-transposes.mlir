// RUN: nn-opt %s --nn-infer-shapes --nn-cancel-transposes --canonicalize | FileCheck %s

!nhwc = tensor<1x4x5x6xf32>
!nchw = tensor<1x6x4x5xf32>

// CHECK-LABEL: @through_ops
// CHECK-NOT: nn.transpose
// CHECK: nn.mul %arg0, {{.*}} tensor<1x1x1x6xf32>)
// CHECK: nn.pad {{.*}} low [0, 1, 0, 0]
// CHECK: nn.softmax {{.*}} axis 3
// CHECK: nn.reduce {{.*}} axes [1, 2]
// CHECK-NOT: nn.transpose
func.func @through_ops(%x: !nhwc, %scale: tensor<6x1x1xf32>) -> tensor<1x6x1x1xf32> {
  %0 = nn.transpose %x permutation [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = nn.mul %0, %scale : (!nchw, tensor<6x1x1xf32>) -> !nchw
  %2 = nn.pad constant %1 low [0, 0, 1, 0] high [0, 0, 0, 0] : (!nchw) -> tensor<1x6x5x5xf32>
  %3 = nn.softmax %2 axis 1 : (tensor<1x6x5x5xf32>) -> tensor<1x6x5x5xf32>
  %4 = nn.reduce mean %3 axes [2, 3] : (tensor<1x6x5x5xf32>) -> tensor<1x6x1x1xf32>
  return %4 : tensor<1x6x1x1xf32>
}

// Only the shuffle itself is left.
// CHECK-LABEL: @channel_shuffle
// CHECK-NEXT: nn.reshape %arg0 to [1, 4, 5, 2, 3]
// CHECK-NEXT: nn.transpose {{.*}} [0, 1, 2, 4, 3]
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return
func.func @channel_shuffle(%x: !nhwc) -> !nhwc {
  %0 = nn.transpose %x permutation [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = nn.reshape %0 to [1, 2, 3, 4, 5] : (!nchw) -> tensor<1x2x3x4x5xf32>
  %2 = nn.transpose %1 permutation [0, 2, 1, 3, 4] : (tensor<1x2x3x4x5xf32>) -> tensor<1x3x2x4x5xf32>
  %3 = nn.reshape %2 to [1, 6, 4, 5] : (tensor<1x3x2x4x5xf32>) -> !nchw
  %4 = nn.transpose %3 permutation [0, 2, 3, 1] : (!nchw) -> !nhwc
  return %4 : !nhwc
}

// CHECK-LABEL: @would_add_more
// CHECK-NEXT: nn.transpose %arg0
// CHECK-NEXT: nn.concat {{.*}} axis 1
// CHECK-NEXT: return
func.func @would_add_more(%x: !nhwc, %y: !nchw, %z: !nchw) -> tensor<1x18x4x5xf32> {
  %0 = nn.transpose %x permutation [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = nn.concat %0, %y, %z axis 1 : (!nchw, !nchw, !nchw) -> tensor<1x18x4x5xf32>
  return %1 : tensor<1x18x4x5xf32>
}

// A cache is not transposed for the sake of what is joined to it.
// CHECK-LABEL: @cache
// CHECK-NEXT: nn.transpose %arg1
// CHECK-NEXT: nn.concat %arg0
func.func @cache(%past: tensor<2x?xf32, #nn.dims<s0>>, %x: tensor<3x2xf32>) -> tensor<2x?xf32, #nn.dims<s0 + 3>> {
  %0 = nn.transpose %x permutation [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %1 = nn.concat %past, %0 axis 1 : (tensor<2x?xf32, #nn.dims<s0>>, tensor<2x3xf32>) -> tensor<2x?xf32, #nn.dims<s0 + 3>>
  return %1 : tensor<2x?xf32, #nn.dims<s0 + 3>>
}
