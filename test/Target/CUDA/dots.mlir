// RUN: nn-opt %s --nn-pipeline="devices=%root/examples/devices/cuda.json policy=per-op cpu=native" \
// RUN:   | nn-translate --emit-object | llvm-strings | FileCheck %s

// Older cards multiply bytes one by one. The instruction of the newer ones adds to the running sum.
// CHECK: .target sm_52
// CHECK-NOT: dp4a
// CHECK: .target sm_61
// CHECK: dp4a.s32.s32 %r{{[0-9]+}}, %r{{[0-9]+}}, %r{{[0-9]+}}, %r{{[0-9]+}};

!byte = !quant.uniform<i8:f32, 0.5>

func.func @main(%x: tensor<4x80x!byte>) -> tensor<4x8x!byte> {
  %w = nn.constant dense<2> : tensor<80x8xi8> -> tensor<80x8x!byte>
  %0 = nn.matmul %x, %w : (tensor<4x80x!byte>, tensor<80x8x!byte>) -> tensor<4x8x!byte>
  return %0 : tensor<4x8x!byte>
}
