// The model of docs/architecture.md, at the stages that it shows.
// RUN: nn-opt %s --nn-pipeline="devices=%root/test/Devices/Inputs/two-devices.json policy=per-op keep-off=exp=first \
// RUN:   cpu=haswell target=x86_64-linux-gnu" --mlir-disable-threading \
// RUN:   --mlir-print-ir-after=nn-plan-memory,nn-plan-scratch,nn-cpu-emit-kernels -o /dev/null 2>&1 | FileCheck %s

// CHECK: nn.device "second" driver "sim" options {}
// CHECK: nn.region @region0({{.*}} {device = "cpu"}
// CHECK: nn.matmul {{.*}} activation relu6
// CHECK: nn.region @region1({{.*}} {device = "second"}
// CHECK: nn.schedule @main({{.*}} {arena_bytes = 256 : i64, preference = #nn<preference fast>}
// CHECK-NEXT: nn.step @region0(%arg0) offsets [0]
// CHECK-NEXT: nn.step @region1(%0) offsets [-1]

// CHECK: nnkernel.kernel({{.*}}) output 0 offset 0
// CHECK-NEXT: tensor<1x1x4x16xf32>, {{.*}} tensor<1x1x1x1x1x16x16x1xf32>
// CHECK: nnkernel.conv
// CHECK-NEXT: linalg.generic
// CHECK: arith.select
// CHECK: math.exp

// CHECK: func.func @region0.avx2
// CHECK: call @launch.avx2
// CHECK: nncpu.export "region0" for "avx2" as @region0.avx2 scratch 0
// CHECK: func.func @kernel0.avx2
// CHECK: :8 = scf.for
// CHECK: vector.fma {{.*}} : vector<8xf32>
!x = tensor<4x16xf32>
func.func @main(%x: !x) -> !x {
  %w = nn.constant dense<0.5> : tensor<16x16xf32>
  %0 = nn.matmul %x, %w : (!x, tensor<16x16xf32>) -> !x
  %1 = nn.clamp %0 min 0.0 max 6.0 : (!x) -> !x
  %2 = nn.exp %1 : (!x) -> !x loc("exp")
  %3 = nn.sin %2 : (!x) -> !x
  return %3 : !x
}
