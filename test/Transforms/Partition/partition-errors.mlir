// RUN: nn-opt %s --split-input-file --nn-partition --verify-diagnostics
// RUN: echo | not nn-opt --nn-partition=policy=best 2>&1 | FileCheck %s --check-prefix=POLICY
// RUN: echo | not nn-opt --nn-partition=explain-format=xml 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: error: the format 'xml' is not known (text, json and dot are)
// RUN: echo | not nn-opt --nn-partition=preference=cheap 2>&1 | FileCheck %s --check-prefix=GOAL
// POLICY: error: policy 'best' is not known (cost and per-op are)
// GOAL: error: preference 'cheap' is not known (fast, sustained and low-power are)

// expected-error @+1 {{a model is a module with only the function @main}}
module {
  func.func @other(%x: tensor<1xf32>) -> tensor<1xf32> { return %x : tensor<1xf32> }
}

// -----

// expected-error @+1 {{a model is a module with only the function @main}}
module {
  func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> { return %x : tensor<1xf32> }
  func.func private @other()
}

// -----

// expected-error @+1 {{with at least one output}}
module {
  func.func @main(%x: tensor<1xf32>) { return }
}

// -----

// expected-error @+1 {{of one block}}
module {
  func.func private @main() -> tensor<1xf32>
}

// -----

func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  // expected-error @+1 {{'arith.negf' op is not an op of a model's graph}}
  %0 = arith.negf %x : tensor<1xf32>
  return %0 : tensor<1xf32>
}

// -----

// expected-error @+1 {{input 1 has type 'f32', which a model cannot take}}
func.func @main(%x: tensor<1xf32>, %y: f32) -> tensor<1xf32> { return %x : tensor<1xf32> }

// -----

// expected-error @+1 {{input 1 has type 'tensor<4294967296xf32>', which a model cannot take}}
func.func @main(%x: tensor<1xf32>, %y: tensor<4294967296xf32>) -> tensor<1xf32> {
  return %x : tensor<1xf32>
}

// -----

func.func @main(%flag: tensor<i1>) -> tensor<i1> {
  nn.if %flag : (tensor<i1>) -> () {
    // expected-error @+1 {{cannot be in a branch or loop}}
    nn.custom "Log" (%flag) : (tensor<i1>) -> ()
    nn.yield
  } else {
    nn.yield
  }
  return %flag : tensor<i1>
}
