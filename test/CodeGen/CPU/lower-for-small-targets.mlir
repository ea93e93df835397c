// RUN: nn-opt %s --nn-cpu-lower-to-llvm | FileCheck %s

// With 32-bit pointers, 2^32 must not become the index 0.
// CHECK-LABEL: @narrow
// CHECK: %[[LOW:.*]] = llvm.intr.smin(%arg0
// CHECK: %[[BOTH:.*]] = llvm.intr.smax(%[[LOW]]
// CHECK: llvm.trunc %[[BOTH]] : i64 to i32
func.func @narrow(%wide: i64) -> i32 attributes {nncpu.isa = "simd128"} {
  %index = arith.index_cast %wide : i64 to index
  %result = arith.index_cast %index : index to i32
  return %result : i32
}

// CHECK-LABEL: @wide
// CHECK-NOT: llvm.intr.smin
// CHECK: llvm.return
func.func @wide(%wide: i64) -> i32 attributes {nncpu.isa = "sse2"} {
  %index = arith.index_cast %wide : i64 to index
  %result = arith.index_cast %index : index to i32
  return %result : i32
}

// CHECK-LABEL: @fenced
// CHECK: %[[FLOATS:.*]] = llvm.sitofp
// CHECK: %[[FENCED:.*]] = llvm.call_intrinsic "llvm.arithmetic.fence"(%[[FLOATS]])
// CHECK: llvm.fmul %[[FENCED]]
func.func @fenced(%x: vector<8xi32>, %scale: vector<8xf32>) -> vector<8xf32> attributes {nncpu.isa = "helium"} {
  %floats = arith.sitofp %x : vector<8xi32> to vector<8xf32>
  %result = arith.mulf %floats, %scale : vector<8xf32>
  return %result : vector<8xf32>
}

// CHECK-LABEL: @doubles
// CHECK-SAME: target_features<["+dsp"
func.func @doubles(%x: vector<2xf64>) -> vector<2xf64> attributes {nncpu.isa = "helium"} {
  %result = arith.mulf %x, %x : vector<2xf64>
  return %result : vector<2xf64>
}
