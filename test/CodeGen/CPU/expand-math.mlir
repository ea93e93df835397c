// RUN: nn-opt %s --nn-cpu-expand-math | nn-opt | FileCheck %s \
// RUN:   --implicit-check-not='math.{{(exp|log|tanh|erf|sin|cos|powf|fma|floor|ceil) }}'

!v = vector<4xf32>

// CHECK-LABEL: @functions
// CHECK: llvm.intr.fmuladd
func.func @functions(%x: !v) -> !v attributes {nncpu.isa = "sse2"} {
  %0 = math.exp %x : !v
  %1 = math.log %0 : !v
  %2 = math.tanh %1 : !v
  %3 = math.erf %2 : !v
  %4 = math.sin %3 : !v
  %5 = math.cos %4 : !v
  %6 = math.powf %5, %x : !v
  %7 = math.floor %6 : !v
  %8 = math.ceil %7 : !v
  return %8 : !v
}

// CHECK-LABEL: @has_an_instruction
// CHECK-NEXT: math.floor %arg0
func.func @has_an_instruction(%x: !v) -> !v attributes {nncpu.isa = "avx2"} {
  %0 = math.floor %x : !v
  return %0 : !v
}
