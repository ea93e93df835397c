// RUN: nn-opt %s --nn-trim-outputs='drop=hidden.* last-position=logits' --canonicalize | nn-opt | FileCheck %s

// The slice moves above the product and the bias, and stops at what others read.
// CHECK-LABEL: @main
// CHECK-SAME: -> (tensor<2x1x9xf32> {nn.name = "logits"}, tensor<2x5x4xf32> {nn.name = "kept"})
// CHECK-NEXT: %[[X:.*]] = nn.exp %arg0
// CHECK-NEXT: %[[LAST:.*]] = nn.slice %[[X]] starts [0, 4, 0] sizes [2, 1, 4]
// CHECK-NEXT: nn.matmul %[[LAST]], %arg1
// CHECK-NEXT: nn.add
// CHECK-NEXT: return
!x = tensor<2x5x4xf32>
!y = tensor<2x5x9xf32>
func.func @main(%x: !x, %w: tensor<4x9xf32>, %b: tensor<9xf32>)
    -> (!x {nn.name = "hidden.0"}, !y {nn.name = "logits"}, !x {nn.name = "kept"}) {
  %0 = nn.exp %x : (!x) -> !x
  %1 = nn.neg %0 : (!x) -> !x
  %2 = nn.matmul %0, %w : (!x, tensor<4x9xf32>) -> !y
  %3 = nn.add %2, %b : (!y, tensor<9xf32>) -> !y
  return %1, %3, %0 : !x, !y, !x
}
