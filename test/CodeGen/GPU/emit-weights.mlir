// RUN: nn-opt %s --nn-gpu-emit-kernels=precision=float16 | FileCheck %s

!x = tensor<?x16xf32, #nn.dims<s0>>
!y = tensor<?x32xf32, #nn.dims<s0>>

// CHECK: nn.device {{.*}}nn.tolerance.float32.relative = "1e-2"
nn.device "gpu" driver "opencl" options {}

// The CPU's version, which checks the GPU, may no longer quantise the input.
// CHECK: nn.block_constant
// CHECK-NOT: allow_rounding
nn.region @blocks(%x: !x) -> !y attributes {device = "gpu"} {
  %w = nn.block_constant bits 4 block_size 16 codes dense<87> : tensor<32x8xi8>
      scales dense<0.5> : tensor<32x1xf32> {allow_rounding} -> tensor<32x16xf32>
  %y = nn.matmul %x, %w transpose_rhs : (!x, tensor<32x16xf32>) -> !y
  nn.yield %y : !y
}

nn.region @halves(%x: !x) -> !y attributes {device = "gpu"} {
  %w = nn.constant dense<0.1> : tensor<16x32xf32>
  %y = nn.matmul %x, %w : (!x, tensor<16x32xf32>) -> !y
  nn.yield %y : !y
}

// The codes stay packed. One launch is for few rows, and the other for many.
// CHECK: nngpu.program @blocks_program {{.*}}tensor<2x2x16xi32>
// CHECK: nngpu.launch @k0
// CHECK-NEXT: nngpu.launch @k1
// CHECK: arith.extf {{.*}} : f16 to f32
// CHECK: nngpu.program @halves_program {{.*}}xf16>
