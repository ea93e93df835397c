// RUN: nn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs a name, without a zero byte}}
nn.custom "" () : () -> ()

// -----

// expected-error @+1 {{cannot have a tensor as large as 'tensor<4294967296xf32>'}}
%0 = nn.custom "Op" () : () -> tensor<4294967296xf32>

// -----

// expected-error @+1 {{omits [1], which are not ascending positions below 1}}
nn.custom "Op" () omitted [1] : () -> ()

// -----

// expected-error @+1 {{omits [0, 0], which are not ascending positions below 2}}
nn.custom "Op" () omitted [0, 0] : () -> ()
