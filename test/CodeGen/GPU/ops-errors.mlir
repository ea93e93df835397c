// RUN: nn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{@code is not a gpu.module}}
nngpu.program @p kernels @code scratch 0 constants [] {
  nngpu.launch @k0 groups 1 []
}

// -----

gpu.module @code {
  gpu.func @k0(%out: memref<4xf32>) kernel {
    gpu.return
  }
}
nngpu.program @p kernels @code scratch 0 constants [] {
  // expected-error @+1 {{cannot be in a program, which holds only launches and their sizes}}
  %0 = arith.constant 0 : i32
}

// -----

gpu.module @code {
  gpu.func @k0(%out: memref<4xf32>) kernel {
    gpu.return
  }
}
nngpu.program @p kernels @code scratch 0 constants [] {
  // expected-error @+1 {{@k0 is not a kernel of 0 arguments}}
  nngpu.launch @k0 groups 1 []
}

// -----

gpu.module @code {
  gpu.func @k0(%out: memref<4xf32>) kernel {
    gpu.return
  }
}
nngpu.program @p kernels @code scratch 0 constants [] {
  // expected-error @+1 {{@k1 is not a kernel of 1 arguments}}
  nngpu.launch @k1 groups 1 [#nngpu.buffer<output 0 offset 0>]
}

// -----

gpu.module @code {
  gpu.func @k0(%out: memref<4xf32>) kernel {
    gpu.return
  }
}
nngpu.program @p kernels @code scratch 0 constants [] {
  // expected-error @+1 {{reads constant 2, but the program has 0}}
  nngpu.launch @k0 groups 1 [#nngpu.buffer<constant 2 offset 0>]
}

// -----

nngpu.program @p kernels @code scratch 0 constants [] {
  // expected-error @+1 {{needs at least one group}}
  nngpu.launch @k0 groups 0 []
}

// -----

nngpu.program @p kernels @code scratch 0 constants [] {
  // expected-error @+1 {{has 1 buffers, but a list of 2}}
  nngpu.launch @k0 groups 1 [#nngpu.buffer<output 0 offset 0>] bytes [4, 4]
}
