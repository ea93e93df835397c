// RUN: nn-opt %s --nn-partition | FileCheck %s --check-prefix=PLAN
// RUN: nn-opt %s --pass-pipeline='builtin.module(nn-partition,nn-convert-to-linalg,nn-cpu-form-kernels,nn-cpu-plan-scratch)' \
// RUN:   | FileCheck %s --check-prefix=SCRATCH

// A module that asks for notes gets its plan, and each region its scratch memory.

// PLAN: module attributes {nn.notes = "{{.*}}\22node\22:\22second\22,\22op\22:\22nn.sin\22,\22reads\22:[0],
// SCRATCH: nn.region {{.*}} nn.notes = "{\22buffers\22:{{\[}}[0,1,0,16]],\22nodes\22:[\22first\22,\22second\22,
module attributes {nn.notes} {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = nn.exp %x : (tensor<4xf32>) -> tensor<4xf32> loc("first")
    %1 = nn.sin %0 : (tensor<4xf32>) -> tensor<4xf32> loc("second")
    return %1 : tensor<4xf32>
  }
}
