// RUN: nn-opt %s --nn-pipeline="devices=%root/examples/devices/opencl.json policy=per-op cpu=native" -o %t.mlir
// RUN: nn-translate --emit-object %t.mlir | llvm-strings -n 1 | FileCheck %s

// One thread for each element, with OpenCL's own exp.
// CHECK: #pragma OPENCL FP_CONTRACT OFF
// CHECK: kernel __attribute__((reqd_work_group_size(256, 1, 1)))
// CHECK-NEXT: void k0(global char *buffer0, ulong offset0, global char *buffer1, ulong offset1) {
// CHECK-NEXT: global float *[[IN:v[0-9]+]] = (global float *)(buffer0 + offset0);
// CHECK-NEXT: global float *[[OUT:v[0-9]+]] = (global float *)(buffer1 + offset1);
// CHECK: get_group_id(0)
// CHECK: get_local_id(0)
// CHECK: = 300U;
// CHECK: if (
// CHECK: float [[X:v[0-9]+]] = [[IN]][
// CHECK: float [[Y:v[0-9]+]] = exp([[X]]);
// CHECK: [[OUT]][{{v[0-9]+}}] = [[Y]];

// RUN: sed 's/math.exp /math.expm1 /' %t.mlir | not nn-translate --emit-object 2> %t.log
// ERROR: error: 'math.expm1' op has no form in OpenCL C
// RUN: sed 's/memref<300xf32>/memref<?xf32>/g' %t.mlir | not nn-translate --emit-object 2>> %t.log
// ERROR: error: 'gpu.func' op must take only static memrefs
// RUN: sed 's/@region0_program/@other/' %t.mlir | not nn-translate --emit-object 2>> %t.log
// ERROR: error: 'nn.region' op has no GPU code; nn-gpu-emit-kernels makes it
// RUN: FileCheck %s --check-prefix=ERROR < %t.log

func.func @main(%x: tensor<300xf32>) -> tensor<300xf32> {
  %0 = nn.exp %x : (tensor<300xf32>) -> tensor<300xf32>
  return %0 : tensor<300xf32>
}
