// RUN: nn-opt %s --nn-infer-shapes --nn-tie-state='ties=past.*=present.*' --canonicalize | nn-opt | FileCheck %s

// The cache's length becomes its first axis, and the result only what it gains. Its batch
// starts as that of the input's axis of the same name.
// CHECK-LABEL: @main
// CHECK-SAME: %arg1: tensor<?x?x8xf32, #nn.dims<s3, s2>> {nn.grows, nn.name = "past.key", nn.state = "past.key", nn.tied_axes = array<i64: 1, 0, 0>}
// CHECK-SAME: %arg2: tensor<4xf32> {nn.name = "past.sum", nn.state = "past.sum"}
// CHECK-SAME: {nn.appends, nn.grows, nn.name = "present.key", nn.state = "past.key"}
// CHECK-SAME: {nn.name = "present.sum", nn.state = "past.sum"}
// CHECK: %[[FRESH:.*]] = nn.transpose %arg0 permutation [1, 0, 2]
// CHECK: nn.concat %arg1, %[[FRESH]] axis 0
// CHECK: return %{{.*}}, %[[FRESH]], %
!open = tensor<?x?x8xf32>
func.func @main(%x: !open {nn.dim_names = ["batch", "fresh", ""], nn.name = "x"},
                %past: !open {nn.dim_names = ["batch", "past", ""], nn.name = "past.key"},
                %sum: tensor<4xf32> {nn.name = "past.sum"})
    -> (!open {nn.name = "y"}, !open {nn.name = "present.key"}, tensor<4xf32> {nn.name = "present.sum"}) {
  %all = nn.concat %past, %x axis 1 : (!open, !open) -> !open
  %y = nn.neg %all : (!open) -> !open
  %next = nn.exp %sum : (tensor<4xf32>) -> tensor<4xf32>
  return %y, %all, %next : !open, !open, tensor<4xf32>
}

// Another entry reads it in the same layout, and need not give it back.
// CHECK-LABEL: @peek
// CHECK-SAME: %arg0: tensor<?x1x8xf32, {{.*}} {nn.grows, nn.name = "past.key", nn.state = "past.key"})
func.func @peek(%past: tensor<1x?x8xf32> {nn.name = "past.key"}) -> tensor<1x?x8xf32> attributes {nn.entry = "peek"} {
  %y = nn.neg %past : (tensor<1x?x8xf32>) -> tensor<1x?x8xf32>
  return %y : tensor<1x?x8xf32>
}
