// RUN: nn-opt %s --nn-pack-weights --nn-convert-to-linalg --nn-fuse-elementwise --nn-form-kernels \
// RUN: | nn-opt | tee %t | FileCheck %s --check-prefixes=CHECK,FORM
// RUN: nn-opt %t --nn-plan-scratch | nn-opt | FileCheck %s --check-prefixes=CHECK,PLAN

!t = tensor<4x8xf32>

module attributes {nncpu.isas = ["avx2"]} {

// CHECK-LABEL: @epilogue
// FORM: nnkernel.kernel
// FORM: nnkernel.conv
// FORM-NEXT: linalg.generic
// FORM: arith.addf
// FORM: math.tanh
// FORM-NOT: nnkernel.kernel
// PLAN-SAME: nnkernel.scratch_bytes = 0
// PLAN: nnkernel.kernel({{.*}}) output 0 offset 0
nn.region @epilogue(%x: !t) -> !t attributes {device = "cpu"} {
  %w = nn.constant dense<1.0> : tensor<8x8xf32>
  %0 = nn.matmul %x, %w : (!t, tensor<8x8xf32>) -> !t
  %1 = nn.add %0, %x : (!t, !t) -> !t
  %2 = nn.tanh %1 : (!t) -> !t
  nn.yield %2 : !t
}

// Three results in a chain need room for two.
// CHECK-LABEL: @reuse
// FORM-COUNT-4: nnkernel.kernel
// PLAN-SAME: nnkernel.scratch_bytes = 256
nn.region @reuse(%x: !t) -> !t attributes {device = "cpu"} {
  %w = nn.constant dense<1.0> : tensor<8x8xf32>
  %0 = nn.matmul %x, %w : (!t, tensor<8x8xf32>) -> !t
  %1 = nn.matmul %0, %w : (!t, tensor<8x8xf32>) -> !t
  %2 = nn.matmul %1, %w : (!t, tensor<8x8xf32>) -> !t
  %3 = nn.matmul %2, %w : (!t, tensor<8x8xf32>) -> !t
  nn.yield %3 : !t
}

// CHECK-LABEL: @concat
// PLAN-SAME: nnkernel.scratch_bytes = 0
// PLAN: nnkernel.kernel({{.*}}) output 0 offset 128
// PLAN: nn.concat {{.*}} {nnkernel.in_place = array<i1: false, true, false>}
nn.region @concat(%x: !t) -> tensor<12x8xf32> attributes {device = "cpu"} {
  %0 = nn.exp %x : (!t) -> !t
  %1 = nn.concat %x, %0, %0 axis 0 : (!t, !t, !t) -> tensor<12x8xf32>
  nn.yield %1 : tensor<12x8xf32>
}

// A result that is only a view needs a kernel to copy it.
// CHECK-LABEL: @view
// FORM: nn.reshape
// FORM-NEXT: nnkernel.kernel
nn.region @view(%x: !t) -> tensor<32xf32> attributes {device = "cpu"} {
  %0 = nn.reshape %x to [32] : (!t) -> tensor<32xf32>
  nn.yield %0 : tensor<32xf32>
}

}
