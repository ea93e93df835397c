// RUN: nn-opt %s --split-input-file --nn-gpu-emit-kernels | nn-opt --split-input-file | FileCheck %s

!rows = tensor<?x8xf32, #nn.dims<s0>>

// The kernels read their sizes from the table, and what lies between them is in a working buffer.
// CHECK: gpu.func @k0(%{{.*}}, %{{.*}}, %[[SIZES:.*]]: memref<268435456xi32>)
// CHECK: memref.load %[[SIZES]]
// CHECK: nngpu.program @r_program {{.*}} table = #nn.dims<8 * s0>
// CHECK-NEXT: nngpu.axis s0 = input 0 axis 0
// CHECK-NEXT: nngpu.launch @k0 groups div({{.*}}s0{{.*}}) [#nngpu.buffer<input 0 offset 0>, #nngpu.buffer<working 0 offset 0>, #nngpu.buffer<table 0 offset 0>] bytes [32 * s0, 32 * s0, 4]
// CHECK-NEXT: nngpu.launch @k1 groups 1 [#nngpu.buffer<working 0 offset 0>, #nngpu.buffer<output 0 offset 0>] offsets [32 * s0 - 32, 0] bytes [32, 32]
nn.device "gpu" driver "vulkan" options {}
nn.region @r(%x: !rows) -> tensor<1x8xf32> attributes {device = "gpu"} {
  %0 = nn.neg %x : (!rows) -> !rows
  %1 = nn.slice %0 starts [s0 - 1, 0] sizes [1, 8] strides [1, 1] : (!rows) -> tensor<1x8xf32>
  %2 = nn.abs %1 : (tensor<1x8xf32>) -> tensor<1x8xf32>
  nn.yield %2 : tensor<1x8xf32>
}

// -----

// CHECK: nngpu.program @r_program
// CHECK-NEXT: nngpu.element s0 = input 0 offset 8 wide
nn.device "gpu" driver "vulkan" options {}
nn.region @r(%x: tensor<2xi64>) -> tensor<?xi32, #nn.dims<s0>> attributes {device = "gpu"} {
  nn.size s0 = %x[1] : tensor<2xi64>
  %0 = nn.iota s0 : tensor<?xi32, #nn.dims<s0>>
  nn.yield %0 : tensor<?xi32, #nn.dims<s0>>
}
