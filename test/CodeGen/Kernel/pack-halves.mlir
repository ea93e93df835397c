// RUN: nn-opt %s --nn-pack-weights --canonicalize | nn-opt | FileCheck %s
// RUN: nn-opt %s --nn-pack-weights=precision=bfloat16 --canonicalize | nn-opt | FileCheck %s --check-prefix=BFLOAT
// RUN: nn-opt %s --nn-pack-weights=precision=float16 --canonicalize | FileCheck %s --check-prefix=HALF

!x = tensor<4x64xf32>
!w = tensor<64x64xf32>

// The first weights are exact in float16, the second only in bfloat16, and the third in neither.
// CHECK-LABEL: @products
// CHECK: nnkernel.conv {{.*}}x64x16x1xf16>
// CHECK: nnkernel.conv {{.*}}x64x16x1xbf16>
// CHECK: nnkernel.conv {{.*}}x64x16x1xf32>
// BFLOAT-COUNT-3: nnkernel.conv {{.*}} {may_round, {{.*}}x32x16x2xbf16>
// HALF: nnkernel.conv {{.*}} {may_round, {{.*}}xf16>
// HALF: nnkernel.conv {{.*}} padding [0, 0, 0, 0] : {{.*}}xbf16>
// HALF: nnkernel.conv {{.*}} {may_round, {{.*}}xf16>
func.func @products(%x: !x) -> !x {
  %a = nn.constant dense<1.0009765625> : !w
  %b = nn.constant dense<131072.0> : !w
  %c = nn.constant dense<0.1> : !w
  %0 = nn.matmul %x, %a : (!x, !w) -> !x
  %1 = nn.matmul %0, %b : (!x, !w) -> !x
  %2 = nn.matmul %1, %c : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @table
// CHECK: %[[ROWS:.*]] = nn.gather {{.*}} -> tensor<4x64xf16>
// CHECK: nn.cast %[[ROWS]]
func.func @table(%indices: tensor<4x1xi32>) -> !x {
  %table = nn.constant dense<1.5> : !w
  %0 = nn.gather %table, %indices axis 0 : (!w, tensor<4x1xi32>) -> !x
  return %0 : !x
}
