// RUN: nn-opt %s --nn-pipeline="devices=%root/examples/devices/vulkan.json policy=per-op cpu=native" -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: nn-translate --emit-object %t.mlir | llvm-strings | FileCheck %s --check-prefix=SHADERS

// Groups are as large as every device allows, and bytes are multiplied four at a time.
// CHECK: gpu.func @k0({{.*}}known_block_size = array<i32: 128, 1, 1>
// CHECK: nngpu.dot
// CHECK-NOT: gpu.func

// Each shader does without one more feature.
// SHADERS: SPV_KHR_8bit_storage
// SHADERS: SPV_KHR_integer_dot_product
// SHADERS: main
// SHADERS-NOT: SPV_KHR_integer_dot_product
// SHADERS: SPV_KHR_8bit_storage
// SHADERS-NOT: SPV_KHR_integer_dot_product
// SHADERS: main
// SHADERS-NOT: SPV_KHR_{{8bit|integer}}
// SHADERS: SPV_KHR_float_controls
// SHADERS-NOT: SPV_KHR

// RUN: sed 's/arith.minsi /arith.floordivsi /' %t.mlir | not nn-translate --emit-object 2> %t.log
// ERROR: error: 'arith.floordivsi' op has no form in SPIR-V
// RUN: sed 's/groups 1 /groups s7 /' %t.mlir | not nn-translate --emit-object 2>> %t.log
// ERROR: error: 'nngpu.program' op gives no value to s7
// RUN: FileCheck %s --check-prefix=ERROR < %t.log

!byte = !quant.uniform<i8:f32, 0.5>

func.func @main(%x: tensor<4x8x!byte>) -> tensor<4x8x!byte> {
  %w = nn.constant dense<2> : tensor<8x8xi8> -> tensor<8x8x!byte>
  %0 = nn.matmul %x, %w : (tensor<4x8x!byte>, tensor<8x8x!byte>) -> tensor<4x8x!byte>
  return %0 : tensor<4x8x!byte>
}
