// RUN: nn-opt %s --nn-expand-quantization=nearest | nn-opt | FileCheck %s
// RUN: nn-opt %s --nn-expand-quantization | FileCheck %s --check-prefix=OTHER --implicit-check-not=nn.nearest

!in = !quant.uniform<u8:f32, 0.5:100>
!out = !quant.uniform<u8:f32, 0.25:8>
!fine = !quant.uniform<u8:f32, 1.0e-9:8>

// CHECK-LABEL: @bounded
// CHECK: nn.nearest
// CHECK-NEXT: nn.constant dense<8> : tensor<i32>
// CHECK-NEXT: nn.add
// CHECK-NEXT: nn.clamp {{.*}} min 8.000000e+00 max 3.200000e+01
// CHECK-NEXT: nn.cast {{.*}} -> tensor<4xui8>
nn.region @bounded(%x: tensor<4x!in>) -> tensor<4x!out> attributes {device = "cpu"} {
  %0 = nn.add %x, %x activation relu6 : (tensor<4x!in>, tensor<4x!in>) -> tensor<4x!out>
  nn.yield %0 : tensor<4x!out>
}

// CHECK-LABEL: @beyond_i32
// CHECK: nn.saturate
nn.region @beyond_i32(%x: tensor<4x!in>) -> tensor<4x!fine> attributes {device = "cpu"} {
  %0 = nn.add %x, %x : (tensor<4x!in>, tensor<4x!in>) -> tensor<4x!fine>
  nn.yield %0 : tensor<4x!fine>
}

// CHECK-LABEL: @any_float
// CHECK: nn.saturate
nn.region @any_float(%x: tensor<4xf32>) -> tensor<4x!out> attributes {device = "cpu"} {
  %0 = nn.quantize %x : (tensor<4xf32>) -> tensor<4x!out>
  nn.yield %0 : tensor<4x!out>
}

// Other targets would call a library for it, or have no form of it.
// CHECK-LABEL: @in_the_model
// CHECK-NEXT: nn.nearest
// OTHER-LABEL: @in_the_model
// OTHER-NEXT: nn.round
// OTHER-NEXT: nn.cast {{.*}} -> tensor<4xi32>
nn.region @in_the_model(%x: tensor<4xf32>) -> tensor<4xi32> attributes {device = "cpu"} {
  %0 = nn.nearest %x : (tensor<4xf32>) -> tensor<4xi32>
  nn.yield %0 : tensor<4xi32>
}
