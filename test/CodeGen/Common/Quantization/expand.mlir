// RUN: nn-opt %s --nn-expand-quantization | nn-opt | FileCheck %s --implicit-check-not=quant.
// RUN: nn-opt %s --nn-expand-quantization=signed-bytes | FileCheck %s --check-prefix=SIGNED

!in = !quant.uniform<u8:f32, 0.5:100>
!out = !quant.uniform<i8:f32, 0.25:-8>
!w = !quant.uniform<i8:f32:0, {0.5, 2.0}>
!bias = !quant.uniform<i32:f32:0, {0.25, 1.0}>

// The scales merge into one factor, and relu6 into the bounds.
// CHECK-LABEL: @product(%arg0: tensor<1x2xui8>) -> tensor<1x2xi8>
// CHECK: nn.constant dense<-100> : tensor<i16>
// CHECK: %[[SUMS:.*]] = nn.matmul {{.*}} transpose_rhs : (tensor<1x2xi16>, tensor<2x2xi8>, tensor<2xi32>) -> tensor<1x2xi32>
// CHECK: nn.cast %[[SUMS]]
// CHECK: nn.constant dense<[1.000000e+00, 4.000000e+00]>
// CHECK: nn.saturate {{.*}} min 0 max 24
// The result is held as unsigned bytes, or as it is stored if the target's are signed.
// CHECK: nn.constant dense<120> : tensor<i8> -> tensor<ui8>
// SIGNED: nn.saturate
// SIGNED-NEXT: nn.cast {{.*}} -> tensor<1x2xi8>
// SIGNED-NEXT: nn.constant dense<-8> : tensor<i8>
// SIGNED-NEXT: nn.add
// SIGNED-NEXT: nn.yield
nn.region @product(%x: tensor<1x2x!in>) -> tensor<1x2x!out> attributes {device = "cpu"} {
  %w = nn.constant dense<[[1, 2], [3, -4]]> : tensor<2x2xi8> -> tensor<2x2x!w>
  %b = nn.constant dense<[5, 6]> : tensor<2xi32> -> tensor<2x!bias>
  %0 = nn.matmul %x, %w, %b transpose_rhs activation relu6
      : (tensor<1x2x!in>, tensor<2x2x!w>, tensor<2x!bias>) -> tensor<1x2x!out>
  nn.yield %0 : tensor<1x2x!out>
}

!wide = !quant.uniform<i16:f32, 1.0>
!byte = !quant.uniform<i8:f32, 1.0>

// 32768 * 127 * 600 is past 2^31, so each byte of the input has its own product.
// CHECK-LABEL: @split
// CHECK-COUNT-2: nn.matmul {{.*}} -> tensor<1x1xi32>
nn.region @split(%x: tensor<1x600x!wide>) -> tensor<1x1xf32> attributes {device = "cpu"} {
  %w = nn.constant dense<127> : tensor<600x1xi8> -> tensor<600x1x!byte>
  %0 = nn.matmul %x, %w : (tensor<1x600x!wide>, tensor<600x1x!byte>) -> tensor<1x1xf32>
  nn.yield %0 : tensor<1x1xf32>
}

// CHECK-LABEL: @small_weights
// CHECK: nn.matmul
// CHECK-NOT: nn.matmul
nn.region @small_weights(%x: tensor<1x600x!wide>) -> tensor<1x1xf32> attributes {device = "cpu"} {
  %w = nn.constant dense<100> : tensor<600x1xi8> -> tensor<600x1x!byte>
  %0 = nn.matmul %x, %w : (tensor<1x600x!wide>, tensor<600x1x!byte>) -> tensor<1x1xf32>
  nn.yield %0 : tensor<1x1xf32>
}

// CHECK-LABEL: @others
// CHECK: nn.pad constant {{.*}} -> tensor<3xui8>
// CHECK: nn.tanh {{.*}} -> tensor<3xf32>
// CHECK: nn.saturate {{.*}} min -120 max 135
nn.region @others(%x: tensor<2x!in>) -> tensor<3x!out> attributes {device = "cpu"} {
  %0 = nn.pad constant %x low [1] high [0] : (tensor<2x!in>) -> tensor<3x!in>
  %1 = nn.tanh %0 : (tensor<3x!in>) -> tensor<3x!out>
  nn.yield %1 : tensor<3x!out>
}

// CHECK-LABEL: @shared_weights
// CHECK: nn.matmul %{{.*}}, %[[W:[0-9]+]] :
// CHECK: nn.matmul %{{.*}}, %[[W]] :
nn.region @shared_weights(%x: tensor<1x4x!byte>) -> tensor<1x4x!byte> attributes {device = "cpu"} {
  %w = nn.constant dense<3> : tensor<4x4xi8> -> tensor<4x4x!byte>
  %0 = nn.matmul %x, %w : (tensor<1x4x!byte>, tensor<4x4x!byte>) -> tensor<1x4x!byte>
  %1 = nn.matmul %0, %w : (tensor<1x4x!byte>, tensor<4x4x!byte>) -> tensor<1x4x!byte>
  nn.yield %1 : tensor<1x4x!byte>
}

// CHECK-LABEL: @pools
// CHECK: nn.max_pool2d %arg0 {{.*}} -> tensor<1x2x2x3xui8>
// CHECK: nn.avg_pool2d {{.*}} -> tensor<1x1x1x3xf32>
nn.region @pools(%x: tensor<1x4x4x3x!in>) -> tensor<1x1x1x3x!out> attributes {device = "cpu"} {
  %0 = nn.max_pool2d %x window [2, 2] strides [2, 2] padding [0, 0, 0, 0] : (tensor<1x4x4x3x!in>) -> tensor<1x2x2x3x!in>
  %1 = nn.avg_pool2d %0 window [2, 2] strides [1, 1] padding [0, 0, 0, 0] : (tensor<1x2x2x3x!in>) -> tensor<1x1x1x3x!out>
  nn.yield %1 : tensor<1x1x1x3x!out>
}
