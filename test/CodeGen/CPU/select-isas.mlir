// DEFINE: %{select} = nn-opt %s --nn-cpu-select-isas
// RUN: %{select}=target=x86_64-linux-gnu | nn-opt | FileCheck %s --check-prefixes=CHECK,PORTABLE
// RUN: %{select}="target=x86_64-linux-gnu cpu=znver3" | FileCheck %s --check-prefix=NEW
// RUN: %{select}="target=x86_64-linux-gnu cpu=sandybridge" | FileCheck %s --check-prefix=OLD
// RUN: %{select}=target=aarch64-linux-gnu | FileCheck %s --check-prefix=ARM
// RUN: %{select}="target=x86_64-linux-gnu cpu=sapphirerapids" | FileCheck %s --check-prefix=AMX
// RUN: %{select}="target=aarch64-linux-gnu cpu=apple-m1" | FileCheck %s --check-prefix=ALIAS
// RUN: not %{select}=target=riscv64-linux-gnu 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not %{select}="target=aarch64-linux-gnu cpu=znver3" 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not %{select}="target=aarch64-linux-gnu cpu=native" 2>&1 | FileCheck %s --check-prefix=NATIVE

// CHECK: nn.region @r
// PORTABLE: module attributes {nncpu.isas = ["amx", "avx512bf16", "avx512vnni", "avx512", "avxvnni", "avx2", "sse2"], nncpu.triple = "x86_64-unknown-linux-gnu"}
// CHECK-NEXT: nn.region @r
// NEW: nncpu.isas = ["avx2"], {{.*}} nncpu.tune = "znver3"
// OLD: nncpu.isas = ["sse2"]
// ARM: nncpu.isas = ["bf16", "i8mm", "fp16", "dotprod", "neon"]
// AMX: nncpu.isas = ["amx", "avx512vnni"]
// ALIAS: nncpu.isas = ["fp16"]
// TARGET: error: target 'riscv64-unknown-linux-gnu' is not supported
// CPU: error: 'znver3' is not a known CPU for 'aarch64-unknown-linux-gnu'
// NATIVE: error: this machine's CPU is not one for 'aarch64-unknown-linux-gnu'
nn.region @r(%x: tensor<2xf32>) -> tensor<2xf32> attributes {device = "cpu"} {
  nn.yield %x : tensor<2xf32>
}
