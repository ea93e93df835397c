// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @f(%c: tensor<2xi1>) {
  // expected-error @+1 {{needs one boolean as its condition, not 'tensor<2xi1>'}}
  nn.if %c : (tensor<2xi1>) -> () { nn.yield } else { nn.yield }
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{passes 0 values to 1}}
  %0 = nn.if %c : (tensor<i1>) -> tensor<2xf32> { nn.yield %x : tensor<2xf32> } else { nn.yield }
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{cannot pass a 'tensor<i1>' to a 'tensor<2xf32>'}}
  %0 = nn.if %c : (tensor<i1>) -> tensor<2xf32> {
    nn.yield %x : tensor<2xf32>
  } else {
    nn.yield %c : tensor<i1>
  }
  return
}

// -----

func.func @f(%c: tensor<i1>) {
  // expected-error @+1 {{must end its blocks in nn.yield}}
  nn.if %c : (tensor<i1>) -> () { nn.yield } else { llvm.unreachable }
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{must yield a condition, and then a value for each result, of which the first are carried}}
  %0 = nn.loop %c (%x) : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    nn.yield %a : tensor<2xf32>
  }
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{needs one boolean as its condition, not 'tensor<2xf32>'}}
  %0 = nn.loop %c (%x) : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    nn.yield %a, %a : tensor<2xf32>, tensor<2xf32>
  }
  return
}

// -----

func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{cannot pass a 'tensor<2xf32>' to a 'tensor<2xi32>'}}
  %0 = nn.loop %c (%x) : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xi32>):
    nn.yield %c, %x : tensor<i1>, tensor<2xf32>
  }
  return
}

// -----

// Items are stacked, so their result has one more axis.
func.func @f(%c: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{cannot pass a 'tensor<2xf32>' to a 'tensor<2xf32>'}}
  %0:2 = nn.loop %c (%x) : (tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  ^bb0(%a: tensor<2xf32>):
    nn.yield %c, %a, %a : tensor<i1>, tensor<2xf32>, tensor<2xf32>
  }
  return
}
