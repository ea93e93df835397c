// RUN: not nn-translate --emit-object %s 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: nn-opt %s --nn-partition --nn-schedule --nn-plan-memory \
// RUN:   | not nn-translate --emit-header 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: error: the model needs nn-opt --nn-pipeline to run first

// RUN: nn-opt %s --nn-pipeline=devices=%root/test/Devices/Inputs/two-devices.json -o %t
// RUN: not nn-translate --emit-header %t --name my-model 2> %t.log
// CHECK: error: the name 'my-model' is not a C identifier
// RUN: not nn-translate --emit-object %t --name 3d 2>> %t.log
// CHECK: error: the name '3d' is not a C identifier
// RUN: not nn-translate --emit-llvm %t --name NN 2>> %t.log
// CHECK: error: the name 'NN' has the runtime's own prefix, nn_
// RUN: sed 's/driver "sim"/driver "gpu"/' %t | not nn-translate --emit-object 2>> %t.log
// CHECK: error: device 'first' cannot run nn.exp: its driver is not built in, and takes only custom ops
// RUN: sed 's/driver "sim" options {/driver "mine" options {nn.payload = "text", /' %t | not nn-translate --emit-object 2>> %t.log
// CHECK: error: 'nn.device' op has an unknown payload format
// RUN: sed '/\.export /d' %t | not nn-translate --emit-object 2>> %t.log
// CHECK: error: 'nn.region' op has no LLVM code for
// RUN: sed '/\.export /s/$/ shapes @missing/' %t | not nn-translate --emit-object 2>> %t.log
// CHECK: error: 'nn.region' op has no LLVM code for
// RUN: sed 's/-[a-z]*-linux-gnu/-apple-darwin/' %t | not nn-translate --emit-object 2>> %t.log
// CHECK: error: target '{{.*}}-apple-darwin' is not supported
// RUN: FileCheck %s < %t.log

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
