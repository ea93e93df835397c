// RUN: nn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{cannot take the CPU's name, 'cpu'}}
nn.device "cpu" driver "sim" options {}

// -----

// expected-error @+1 {{option "launch_us" must be a string}}
nn.device "npu" driver "sim" options {launch_us = 5}

// -----

!t = tensor<4xf32>
nn.device "npu" driver "sim" options {}
// expected-error @+1 {{'npu' is declared twice}}
nn.device "npu" driver "sim" options {}
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
// expected-error @+1 {{is for 'npu', which is not declared}}
nn.region @r(%x: !t) -> !t attributes {device = "npu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
// expected-error @+1 {{must end by yielding values of its result types}}
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield }

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
// expected-error @+1 {{must end by yielding values of its result types}}
nn.schedule @main(%x: !t) -> tensor<5xf32> attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  // expected-error @+1 {{@r is not a region}}
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  // expected-error @+1 {{does not match its region's type}}
  %0 = nn.step @r(%x, %x) : (!t, !t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  // expected-error @+1 {{cannot be in a schedule, which holds only steps}}
  %0 = nn.exp %x : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
// expected-error @+1 {{cannot hold a value of type 'f32'}}
nn.schedule @main(%x: !t, %y: f32) -> !t attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
// expected-error @+1 {{must yield results of its steps, and each only once}}
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  nn.yield %x : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
// expected-error @+1 {{must yield results of its steps, and each only once}}
nn.schedule @main(%x: !t) -> (!t, !t) attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0, %0 : !t, !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  // expected-error @+1 {{needs one `resident` flag for each result}}
  %0 = nn.step @r(%x) resident [false, false] : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.device "npu" driver "sim" options {}
nn.region @r(%x: !t) -> !t attributes {device = "npu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  // expected-error @+1 {{result 0 is needed off its device, so it cannot be resident}}
  %0 = nn.step @r(%x) resident [true] : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  // expected-error @+1 {{result 0 is needed off its device}}
  %0 = nn.step @r(%x) resident [true] : (!t) -> !t
  %1 = nn.step @r(%0) : (!t) -> !t
  nn.yield %1 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
// expected-error @+1 {{cannot have an arena of -64 bytes}}
nn.schedule @main(%x: !t) -> !t attributes {arena_bytes = -64, preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) offsets [-1] : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {arena_bytes = 0, preference = #nn<preference fast>} {
  // expected-error @+1 {{needs one offset for each result}}
  %0 = nn.step @r(%x) : (!t) -> !t
  nn.yield %0 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {arena_bytes = 72, preference = #nn<preference fast>} {
  // expected-error @+1 {{result 0 at offset 64 is not inside the arena of 72 bytes}}
  %0 = nn.step @r(%x) offsets [64] : (!t) -> !t
  %1 = nn.step @r(%0) offsets [-1] : (!t) -> !t
  nn.yield %1 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {arena_bytes = 64, preference = #nn<preference fast>} {
  // expected-error @+1 {{result 0 at offset -1 is not inside the arena}}
  %0 = nn.step @r(%x) offsets [-1] : (!t) -> !t
  %1 = nn.step @r(%0) offsets [-1] : (!t) -> !t
  nn.yield %1 : !t
}

// -----

!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {arena_bytes = 64, preference = #nn<preference fast>} {
  // expected-error @+1 {{result 0 at offset 16 is not aligned to 64 bytes}}
  %0 = nn.step @r(%x) offsets [16] : (!t) -> !t
  %1 = nn.step @r(%0) offsets [-1] : (!t) -> !t
  nn.yield %1 : !t
}

// -----

// A retry on the CPU needs the step's input, so its output cannot take that place.
!t = tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {arena_bytes = 64, preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) offsets [0] : (!t) -> !t
  // expected-error @+1 {{result 0 at offset 0 overlaps a tensor at offset 0 that is still needed}}
  %1 = nn.step @r(%0) offsets [0] : (!t) -> !t
  %2 = nn.step @r(%1) offsets [-1] : (!t) -> !t
  nn.yield %2 : !t
}
