// RUN: nn-opt %s --split-input-file --nn-gpu-emit-kernels --verify-diagnostics

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<4xf32>) -> tensor<4xf32> attributes {device = "gpu"} {
  // expected-error @+1 {{device 'gpu' cannot run nn.cumsum: it has no kernel for a serial op}}
  %0 = nn.cumsum %x axis 0 : (tensor<4xf32>) -> tensor<4xf32>
  nn.yield %0 : tensor<4xf32>
}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<4xf64>) -> tensor<4xf64> attributes {device = "gpu"} {
  // expected-error @+1 {{it takes no real type but float32}}
  %0 = nn.neg %x : (tensor<4xf64>) -> tensor<4xf64>
  nn.yield %0 : tensor<4xf64>
}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<0xf32>) -> tensor<0xf32> attributes {device = "gpu"} {
  // expected-error @+1 {{it takes only tensors of 1 to 2^28 elements}}
  %0 = nn.neg %x : (tensor<0xf32>) -> tensor<0xf32>
  nn.yield %0 : tensor<0xf32>
}

// -----

// expected-error @+1 {{device 'gpu': option 'tile' must be one of 64x64, 32x32, 64x32, 128x64, not '8x8'}}
nn.device "gpu" driver "vulkan" options {tile = "8x8"}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<1xi64>) -> tensor<?xi32, #nn.dims<s0>> attributes {device = "gpu"} {
  %0 = nn.neg %x : (tensor<1xi64>) -> tensor<1xi64>
  // expected-error @+1 {{must read an input of a GPU's region}}
  nn.size s0 = %0[0] : tensor<1xi64>
  %1 = nn.iota s0 : tensor<?xi32, #nn.dims<s0>>
  nn.yield %1 : tensor<?xi32, #nn.dims<s0>>
}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<4xf32>) -> tensor<4xf32> attributes {device = "gpu"} {
  // expected-error @+1 {{cannot run nn.custom: its driver knows no custom op}}
  %0 = nn.custom "Mine" (%x) : (tensor<4xf32>) -> tensor<4xf32>
  nn.yield %0 : tensor<4xf32>
}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<4xf32>) -> tensor<4xf32> attributes {device = "gpu"} {
  %flag = nn.constant dense<true> : tensor<i1>
  // expected-error @+1 {{cannot run nn.check: only the CPU can}}
  nn.check %flag "never" between 1 and 1 : tensor<i1>
  %0 = nn.neg %x : (tensor<4xf32>) -> tensor<4xf32>
  nn.yield %0 : tensor<4xf32>
}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r(%x: tensor<4xf32>) -> tensor<4xf32> attributes {device = "gpu"} {
  // expected-error @+1 {{cannot run nn.procedure: only the CPU can}}
  %0 = nn.procedure : tensor<4xf32> {
  ^bb0(%memory: memref<4xf32>):
  }
  nn.yield %0 : tensor<4xf32>
}

// -----

nn.device "gpu" driver "opencl" options {}
nn.region @r() attributes {device = "gpu"} {
  // expected-error @+1 {{cannot run arith.constant: only the CPU can}}
  %0 = arith.constant 0 : i32
  nn.yield
}
