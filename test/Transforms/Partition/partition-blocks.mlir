// RUN: echo '{"devices": [{"name": "npu", "driver": "sim", "ops": ["nn.exp", "nn.matmul"], \
// RUN:   "performance": {"float32": {"time": 0.5, "power": 0.5}}}]}' > %t.json
// RUN: nn-opt %s --split-input-file --nn-partition="devices=%t.json policy=per-op max-plans=1" \
// RUN:   --nn-schedule --nn-plan-memory | nn-opt --split-input-file | FileCheck %s

// Only a branch with an op on a device is steered. A constant needs a step.
// CHECK-LABEL: nn.schedule @main
// CHECK-NEXT:    %[[Y:.*]] = nn.if %arg0
// CHECK-NEXT:      %[[E:.*]] = nn.step @region0(%arg1) offsets [0]
// CHECK-NEXT:      nn.yield %[[E]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      %[[C:.*]] = nn.step @region1() offsets [0]
// CHECK-NEXT:      nn.yield %[[C]]
// CHECK-NEXT:    }
// CHECK-NEXT:    nn.step @region2(%arg0, %arg1, %[[Y]]) offsets [-1]
!x = tensor<4xf32>
func.func @main(%c: tensor<i1>, %x: !x) -> !x {
  %y = nn.if %c : (tensor<i1>) -> !x {
    %e = nn.exp %x : (!x) -> !x
    nn.yield %e : !x
  } else {
    %one = nn.constant dense<1.0> : !x
    nn.yield %one : !x
  }
  %z = nn.if %c : (tensor<i1>) -> !x {
    nn.yield %x : !x
  } else {
    nn.yield %y : !x
  }
  return %z : !x
}

// -----

// What a loop reads from outside lives through all of its passes, and what it
// carries stays on the device.
// CHECK-LABEL: nn.schedule @main
// CHECK-NEXT:    %[[W:.*]] = nn.step @region0(%arg1) offsets [0]
// CHECK-NEXT:    nn.loop %arg0(%arg1)
// CHECK-NEXT:    ^bb0(%[[V:.*]]: tensor<4x4xf32>):
// CHECK-NEXT:      %[[NEXT:.*]]:2 = nn.step @region1(%[[V]], %[[W]]) offsets [{{.*}}] resident [true, false]
// CHECK-NEXT:      %[[AGAIN:.*]] = nn.step @region2(%[[NEXT]]#1) offsets [192]
// CHECK-NEXT:      nn.yield %[[AGAIN]], %[[NEXT]]#0
!x = tensor<4x4xf32>
func.func @main(%c: tensor<i1>, %x: !x) -> !x {
  %w = nn.sin %x : (!x) -> !x
  %y = nn.loop %c(%x) : (tensor<i1>, !x) -> !x {
  ^bb0(%v: !x):
    %next = nn.matmul %v, %w : (!x, !x) -> !x
    %e = nn.exp %next : (!x) -> !x
    %sum = nn.reduce sum %e axes [0, 1] : (!x) -> tensor<1x1xf32>
    %again = nn.compare lt %sum, %sum : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xi1>
    nn.yield %again, %next : tensor<1x1xi1>, !x
  }
  return %y : !x
}

// -----

// Only the CPU's code can check that the two sizes agree.
// CHECK-LABEL: nn.schedule @main
// CHECK-NEXT:    nn.step @region0(%arg0, %arg1, %arg2)
// CHECK-NEXT:    nn.yield
!a = tensor<?xf32, #nn.dims<s0>>
!b = tensor<?xf32, #nn.dims<s1>>
func.func @main(%c: tensor<i1>, %a: !a, %b: !b) -> !a {
  %y = nn.if %c : (tensor<i1>) -> !a {
    nn.yield %a : !a
  } else {
    %e = nn.exp %b : (!b) -> !b
    nn.yield %e : !b
  }
  return %y : !a
}

// -----

// The CPU's step is cut after the stem, so that its branch runs beside the
// device's. All of a wave's tensors lie apart.
// CHECK-LABEL: nn.schedule @main
// CHECK-SAME:      arena_bytes = 12582912
// CHECK-NEXT:    %[[STEM:.*]] = nn.step @region0(%arg0)
// CHECK-NEXT:    %[[A:.*]] = nn.step @region1(%[[STEM]]) offsets [{{[0-9]+}}] :
// CHECK-NEXT:    %[[B:.*]] = nn.step @region2(%[[STEM]]) offsets [{{[0-9]+}}] {nn.overlaps}
// CHECK-NEXT:    nn.step @region3(%[[A]], %[[B]]) offsets [-1] :
!x = tensor<1024x1024xf32>
func.func @main(%x: !x) -> !x {
  %stem = nn.neg %x : (!x) -> !x
  %a = nn.sin %stem : (!x) -> !x
  %b = nn.exp %stem : (!x) -> !x
  %y = nn.add %a, %b : (!x, !x) -> !x
  return %y : !x
}
