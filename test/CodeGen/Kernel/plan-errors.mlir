// RUN: nn-opt %s --split-input-file --verify-diagnostics

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 16} {
// expected-error @+1 {{has no place in its region's memory}}
  %0 = nnkernel.kernel(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 16} {
// expected-error @+1 {{has no place in its region's memory}}
  %0 = nnkernel.kernel(%x) output 7 offset 0 : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 16} {
// expected-error @+1 {{does not fit in the 16 bytes that it lies in}}
  %0 = nnkernel.kernel(%x) offset 4 : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 64} {
// expected-error @+1 {{does not fit in the 16 bytes that it lies in}}
  %0 = nnkernel.kernel(%x) output 0 offset 4 : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
// expected-error @+1 {{cannot have -1 : i64 as its scratch size}}
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = -1} {
  %0 = nnkernel.kernel(%x) offset 0 : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 16} {
// expected-error @+1 {{cannot take turns at its rows}}
  %0 = nnkernel.kernel(%x) offset 0 attributes {nnkernel.rows = 0} : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 16} {
  %0 = nnkernel.kernel(%x) offset 0 : (!t) -> !t {
  ^bb0(%a: !t):
// expected-error @+1 {{needs 1 entries in "nnkernel.in_place"}}
    %b = nn.concat %a axis 0 {nnkernel.in_place = array<i1>} : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu", nnkernel.scratch_bytes = 16} {
// expected-error @+1 {{has the unknown attribute "nnkernel.fast"}}
  %0 = nnkernel.kernel(%x) offset 0 attributes {nnkernel.fast} : (!t) -> !t {
  ^bb0(%a: !t):
    %b = nn.concat %a axis 0  : (!t) -> !t
    nn.yield %b : !t
  }
  nn.yield %0 : !t
}

// -----

nn.region @r(%c: tensor<i1>) attributes {device = "cpu", nnkernel.scratch_bytes = 0} {
  // expected-error @+1 {{has no place in its region's memory}}
  nn.if %c : (tensor<i1>) -> () {
    nn.yield
  } else {
    nn.yield
  }
  nn.yield
}

// -----

nn.region @r(%c: tensor<i1>) attributes {device = "cpu", nnkernel.scratch_bytes = 0} {
  // expected-error @+1 {{needs 0 entries in "nnkernel.allocations"}}
  nn.if %c {nnkernel.allocations = array<i64: 0>} : (tensor<i1>) -> () {
    nn.yield
  } else {
    nn.yield
  }
  nn.yield
}
