// RUN: nn-opt %s --nn-cpu-widen-tolerances=precision=bfloat16 | FileCheck %s
// RUN: nn-opt %s --nn-cpu-widen-tolerances | FileCheck %s --check-prefix=EXACT

// CHECK: "plain" {{.*}} {nn.tolerance.float32.absolute = "1e-3", nn.tolerance.float32.relative = "5e-2"}
// EXACT: "plain" driver "sim" options {}
nn.device "plain" driver "sim" options {}

// CHECK: "loose" {{.*}} {nn.tolerance.float32.absolute = "0.5", nn.tolerance.float32.relative = "5e-2"}
nn.device "loose" driver "sim" options {nn.tolerance.float32.absolute = "0.5", nn.tolerance.float32.relative = "0.001"}
