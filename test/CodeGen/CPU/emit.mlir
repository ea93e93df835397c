// RUN: nn-opt %s --nn-cpu-pack-weights --nn-convert-to-linalg --nn-fuse-elementwise --nn-cpu-form-kernels \
// RUN:   --nn-cpu-plan-scratch --nn-cpu-emit-kernels | nn-opt | tee %t | FileCheck %s
// RUN: nn-opt %t --nn-cpu-expand-math --nn-cpu-lower-to-llvm | nn-opt \
// RUN: | FileCheck %s --check-prefix=LLVM --implicit-check-not=unrealized

!t = tensor<6x16xf32>

module attributes {nncpu.isas = ["avx2", "sse2"]} {

// Two equal kernels are one function. Its tile is twelve registers.
// CHECK-LABEL: func.func @small.avx2(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32
// CHECK-COUNT-2: constant @kernel0.avx2 :
// CHECK: nncpu.export "small" for "avx2" as @small.avx2 scratch 384 constants [dense_resource
// CHECK-LABEL: func.func @kernel0.avx2
// CHECK: %{{.*}}:12 = scf.for
// CHECK: vector.fma {{.*}} : vector<8xf32>
nn.region @small(%x: !t) -> !t attributes {device = "cpu"} {
  %w = nn.constant dense<1.0> : tensor<16x16xf32>
  %0 = nn.matmul %x, %w : (!t, tensor<16x16xf32>) -> !t
  %1 = nn.matmul %0, %w : (!t, tensor<16x16xf32>) -> !t
  nn.yield %1 : !t
}

// The axes join into one loop, which ends in a narrower vector.
// CHECK-LABEL: func.func @large.avx2
// CHECK: %[[SHARES:.*]] = arith.constant true
// CHECK: call @launch.avx2({{.*}}, %[[SHARES]],
// CHECK-LABEL: func.func @kernel1.avx2
// CHECK: math.exp {{.*}} : vector<16xf32>
// CHECK: math.exp {{.*}} : vector<3xf32>
nn.region @large(%x: tensor<10001x3xf32>) -> tensor<10001x3xf32> attributes {device = "cpu"} {
  %0 = nn.exp %x : (tensor<10001x3xf32>) -> tensor<10001x3xf32>
  nn.yield %0 : tensor<10001x3xf32>
}

// CHECK-LABEL: func.func @kernel2.avx2
// CHECK: llvm.call_intrinsic "llvm.x86.avx2.pmadd.wd"
nn.region @integers(%x: tensor<6x4xi16>) -> tensor<6x8xi32> attributes {device = "cpu"} {
  %w = nn.constant dense<1> : tensor<4x8xi8>
  %0 = nn.matmul %x, %w : (tensor<6x4xi16>, tensor<4x8xi8>) -> tensor<6x8xi32>
  nn.yield %0 : tensor<6x8xi32>
}

// CHECK-LABEL: func.func @kernel0.sse2
// CHECK: arith.mulf {{.*}} : vector<4xf32>

// LLVM: llvm.func internal @small.avx2{{.*}} target_features = #llvm.target_features<["+avx2", "+fma", "+f16c"]>
// LLVM: llvm.func internal @small.sse2{{.*}} target_features = #llvm.target_features<["+sse2"]>
}
