// RUN: nn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{is for 'mmx', which is not a known instruction set}}
nncpu.export "r" for "mmx" as @f scratch 0 constants []

// -----

// expected-error @+1 {{cannot have a negative amount of scratch memory}}
nncpu.export "r" for "sse2" as @f scratch -1 constants []
