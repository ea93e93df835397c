// RUN: nn-opt %s --nn-pack-weights=precision=float16 --canonicalize --nn-convert-to-linalg \
// RUN:   --nn-fuse-elementwise --nn-form-kernels --nn-gpu-store-halves | FileCheck %s

!x = tensor<?x16xf32, #nn.dims<s0>>
!w = tensor<16x16xf32>

// The first product gets an epilogue that rounds. The region's own tensors stay as they are.
// CHECK-LABEL: @between_products
// CHECK: nnkernel.kernel{{.*}}(tensor<{{[^>]*}}xf32{{.*}} -> tensor<{{[^>]*}}xf16
// CHECK: arith.truncf
// CHECK: nnkernel.conv {{.*}} : (tensor<{{[^>]*}}xf16{{.*}} -> tensor<{{[^>]*}}xf32
nn.region @between_products(%x: !x) -> !x attributes {device = "cpu"} {
  %w = nn.constant dense<0.1> : !w
  %0 = nn.matmul %x, %w : (!x, !w) -> !x
  %1 = nn.matmul %0, %w : (!x, !w) -> !x
  nn.yield %1 : !x
}

// A sum reads it too.
// CHECK-LABEL: @residual
// CHECK-NOT: arith.truncf
nn.region @residual(%x: !x) -> !x attributes {device = "cpu"} {
  %w = nn.constant dense<0.1> : !w
  %0 = nn.exp %x : (!x) -> !x
  %1 = nn.matmul %0, %w : (!x, !w) -> !x
  %2 = nn.add %0, %1 : (!x, !x) -> !x
  nn.yield %2 : !x
}
