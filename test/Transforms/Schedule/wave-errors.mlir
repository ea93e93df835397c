// RUN: nn-opt %s --split-input-file --verify-diagnostics

nn.device "npu" driver "sim" options {}
nn.region @there(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "npu"} {
  nn.yield %x : tensor<16xf32>
}
nn.region @here(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "cpu"} {
  nn.yield %x : tensor<16xf32>
}
!x = tensor<16xf32>
nn.schedule @main(%x: !x) -> !x attributes {preference = #nn<preference fast>} {
  %a = nn.step @here(%x) : (!x) -> !x
  // expected-error @+1 {{cannot overlap a step whose result it reads}}
  %b = nn.step @there(%a) {nn.overlaps} : (!x) -> !x
  nn.yield %b : !x
}

// -----

nn.device "npu" driver "sim" options {}
nn.region @there(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "npu"} {
  nn.yield %x : tensor<16xf32>
}
nn.region @here(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "cpu"} {
  nn.yield %x : tensor<16xf32>
}
!x = tensor<16xf32>
nn.schedule @main(%x: !x) -> !x attributes {preference = #nn<preference fast>} {
  %a = nn.step @there(%x) : (!x) -> !x
  // expected-error @+1 {{can overlap only as a device's step, after steps that run elsewhere}}
  %b = nn.step @there(%x) {nn.overlaps} : (!x) -> !x
  nn.yield %b : !x
}

// -----

nn.device "npu" driver "sim" options {}
nn.region @there(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "npu"} {
  nn.yield %x : tensor<16xf32>
}
nn.region @here(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "cpu"} {
  nn.yield %x : tensor<16xf32>
}
!x = tensor<16xf32>
nn.schedule @main(%x: !x) -> !x attributes {preference = #nn<preference fast>} {
  %a = nn.step @there(%x) : (!x) -> !x
  // expected-error @+1 {{can overlap only as a device's step}}
  %b = nn.step @here(%x) {nn.overlaps} : (!x) -> !x
  nn.yield %b : !x
}

// -----

nn.device "npu" driver "sim" options {}
nn.region @there(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "npu"} {
  nn.yield %x : tensor<16xf32>
}
nn.region @here(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "cpu"} {
  nn.yield %x : tensor<16xf32>
}
!x = tensor<16xf32>
nn.schedule @main(%x: !x) -> !x attributes {preference = #nn<preference fast>, arena_bytes = 64} {
  %a = nn.step @here(%x) offsets [0] : (!x) -> !x
  %b = nn.step @here(%a) offsets [-1] : (!x) -> !x
  // expected-error @+1 {{overlaps a tensor at offset 0 that is still needed}}
  %c = nn.step @there(%x) offsets [0] {nn.overlaps} : (!x) -> !x
  nn.yield %b : !x
}

// -----

nn.device "npu" driver "sim" options {}
nn.region @there(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "npu"} {
  nn.yield %x : tensor<16xf32>
}
nn.region @here(%x: tensor<16xf32>) -> tensor<16xf32> attributes {device = "cpu"} {
  nn.yield %x : tensor<16xf32>
}
!x = tensor<16xf32>
// expected-error @+1 {{must be a plan of an entry of its own type}}
nn.schedule @main(%x: !x) -> !x attributes {preference = #nn<preference fast>, nn.plan_of = @here} {
  %b = nn.step @here(%x) : (!x) -> !x
  nn.yield %b : !x
}
