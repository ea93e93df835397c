// RUN: nn-opt %s --nn-pack-blocks --cse | nn-opt | FileCheck %s
// RUN: nn-opt %s --nn-pack-blocks=has-kernel=false | FileCheck %s --check-prefix=FLOATS

// A product and a gather read the same panels. The channels are padded to two of them.
// CHECK-LABEL: @tied
// CHECK: %[[CODES:.*]] = nn.constant {{.*}} : tensor<2x2x16xi32>
// CHECK: %[[Y:.*]] = nnkernel.block_product %{{.*}}, %[[CODES]], %{{.*}} bits 4 {may_round}
// CHECK-NEXT: nn.slice %[[Y]] starts [0, 0] sizes [5, 3]
// FLOATS-LABEL: @tied
// FLOATS: nn.constant dense_resource<{{.*}}> : tensor<3x16xf32>
// FLOATS: nn.matmul
func.func @tied(%tokens: tensor<5x1xi32>) -> tensor<5x3xf32> {
  %w = nn.block_constant bits 4 block_size 16 codes dense<87> : tensor<3x8xi8>
      scales dense<0.5> : tensor<3x1xf32> {allow_rounding} -> tensor<3x16xf32>
  %x = nn.gather %w, %tokens axis 0 : (tensor<3x16xf32>, tensor<5x1xi32>) -> tensor<5x16xf32>
  %y = nn.matmul %x, %w transpose_rhs : (tensor<5x16xf32>, tensor<3x16xf32>) -> tensor<5x3xf32>
  return %y : tensor<5x3xf32>
}

// Blocks that lie across the sums are of no use to the kernel.
// CHECK-LABEL: @across
// CHECK-NEXT: nn.constant dense_resource<{{.*}}> : tensor<3x16xf32>
// CHECK-NEXT: nn.matmul
func.func @across(%x: tensor<5x3xf32>) -> tensor<5x16xf32> {
  %w = nn.block_constant bits 4 block_size 16 codes dense<87> : tensor<3x8xi8>
      scales dense<0.5> : tensor<3x1xf32> -> tensor<3x16xf32>
  %y = nn.matmul %x, %w : (tensor<5x3xf32>, tensor<3x16xf32>) -> tensor<5x16xf32>
  return %y : tensor<5x16xf32>
}
