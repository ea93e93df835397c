// RUN: nn-opt %s --split-input-file --nn-partition --verify-diagnostics

!t = tensor<2xf32>
#zeros = dense<0.0> : !t
// expected-error @+1 {{the model has 2 states, and needs a result for each}}
func.func @main(%a: !t {nn.initial_value = #zeros}, %b: !t {nn.initial_value = #zeros}) -> !t {
  return %a : !t
}

// -----

!t = tensor<2xf32>
// expected-error @+1 {{argument 1 is an input, so it must come before the states}}
func.func @main(%state: !t {nn.initial_value = dense<0.0> : !t}, %x: !t) -> (!t, !t) {
  return %x, %state : !t, !t
}

// -----

!t = tensor<2xf32>
// expected-error @+1 {{argument 0 needs an initial value of its type, 'tensor<2xf32>'}}
func.func @main(%state: !t {nn.initial_value = dense<0.0> : tensor<3xf32>}) -> (!t, !t) {
  return %state, %state : !t, !t
}

// -----

// The schedule's verifier makes the same checks.
!t = tensor<2xf32>
!u = tensor<3xf32>
nn.region @r(%x: !u) -> !u attributes {device = "cpu"} { nn.yield %x : !u }
// expected-error @+1 {{argument 1 is a state of type 'tensor<2xf32>', but its next value has type 'tensor<3xf32>'}}
nn.schedule @main(%x: !u, %state: !t {nn.initial_value = dense<0.0> : !t}) -> !u
    attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!u) -> !u
  nn.yield %0 : !u
}
