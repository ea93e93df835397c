// RUN: nn-opt %s --nn-pipeline="devices=%root/examples/devices/cuda.json policy=per-op cpu=native" -o %t.mlir
// RUN: nn-translate --emit-object %t.mlir | llvm-strings -n 1 | FileCheck %s \
// RUN:   --implicit-check-not=.extern --implicit-check-not=call.

// One thread for each element. The exponential is a polynomial, so no library is needed.
// CHECK: .version 6.3
// CHECK-NEXT: .target sm_52
// CHECK: .visible .entry k0(
// CHECK-NEXT: .param .u64 {{.*}}k0_param_0,
// CHECK-NEXT: .param .u64 {{.*}}k0_param_1
// CHECK: .maxntid 256
// CHECK-DAG: %ctaid.x
// CHECK-DAG: %tid.x
// CHECK: setp.gt.u32 {{.*}}, 299;
// CHECK: ld.global
// CHECK: fma.rn.f32
// CHECK: st.global

func.func @main(%x: tensor<300xf32>) -> tensor<300xf32> {
  %0 = nn.exp %x : (tensor<300xf32>) -> tensor<300xf32>
  return %0 : tensor<300xf32>
}
