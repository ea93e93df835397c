// DEFINE: %{devices} = %root/test/Devices/Inputs/custom-device.json
// RUN: nn-opt %s --nn-partition=devices=%{devices} | nn-opt | FileCheck %s

// The device gets them although it is slower than the CPU. Each is a step, which gives all of its
// results in order, whether they are the model's outputs, temporaries or not needed.
// CHECK: nn.device "dsp" driver "mine"
// CHECK: nn.region @region0({{.*}}device = "dsp"
// CHECK-NEXT: nn.constant
// CHECK-NEXT: %1:3 = nn.custom "Split" (%0, %arg0, %arg0)
// CHECK-NEXT: nn.yield %1#0, %1#1, %1#2
// CHECK: nn.region @region1(%arg0: tensor<4xf32>) attributes {device = "dsp"}
// CHECK-NEXT: nn.custom "Log" (%arg0)
// CHECK-NEXT: nn.yield{{$}}
// CHECK: %0:3 = nn.step @region0(%arg0)
// CHECK-NEXT: nn.step @region1(%0#1)
// CHECK-NEXT: return %0#2

// The object leaves the driver to the program.
// RUN: nn-compile %s --devices %{devices} -o %t.o
// RUN: llvm-nm --undefined-only %t.o | count 0

// RUN: nn-opt %s --nn-pipeline=devices=%{devices} -o %t
// RUN: sed 's/driver "mine"/driver "sim"/' %t | not nn-translate --emit-object 2> %t.log
// EMIT: error: device 'dsp' cannot run nn.custom: its driver knows no custom op
// RUN: sed 's/device = "dsp"/device = "cpu"/; s/resident \[.*\]//' %t | not nn-translate --emit-object 2>> %t.log
// EMIT: error: 'nn.region' op holds a custom op, which the CPU cannot run
// RUN: sed 's/yield %1#0, %1#1/yield %1#1, %1#0/' %t | not nn-translate --emit-object 2>> %t.log
// EMIT: error: 'nn.region' op must hold only its custom op and constants
// RUN: FileCheck %s --check-prefix=EMIT < %t.log

!t = tensor<4xf32>
func.func @main(%x: !t) -> !t {
  %c = nn.constant dense<1.0> : !t
  %unused, %a, %b = nn.custom "Split" (%c, %x, %x) : (!t, !t, !t) -> (!t, !t, !t)
  nn.custom "Log" (%a) : (!t) -> ()
  return %b : !t
}
