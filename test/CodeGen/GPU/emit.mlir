// RUN: nn-opt %s --nn-pipeline="devices=%root/examples/devices/opencl.json policy=per-op" \
// RUN: | nn-opt | FileCheck %s

!image = tensor<64x64xf32>

// The bias and the exponential are the product's epilogue, so there is one kernel.
// CHECK: gpu.module
// CHECK: gpu.func @k0({{.*}} workgroup({{.*}} kernel
// CHECK: gpu.barrier
// CHECK: math.exp
// CHECK-NOT: gpu.func
// CHECK: nngpu.program @region0_program kernels @region0_gpu scratch 0 constants [dense_resource
// CHECK-NEXT: nngpu.launch @k0 groups {{[0-9]+}} [
// CHECK-DAG: #nngpu.buffer<input 0 offset 0>
// CHECK-DAG: #nngpu.buffer<input 1 offset 0>
// CHECK-DAG: #nngpu.buffer<constant 0 offset 0>
// CHECK-SAME: #nngpu.buffer<output 0 offset 0>]
func.func @main(%x: !image, %bias: !image) -> !image {
  %w = nn.constant dense<2.0> : !image
  %0 = nn.matmul %x, %w : (!image, !image) -> !image
  %1 = nn.add %0, %bias : (!image, !image) -> !image
  %2 = nn.exp %1 : (!image) -> !image
  return %2 : !image
}
