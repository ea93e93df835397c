// DEFINE: %{devices} = %root/test/Devices/Inputs/two-devices.json

// An object refers to its driver, and a library needs nothing of the runtime's.
// RUN: nn-compile %s -o %t.o --name tiny --devices %{devices}
// RUN: llvm-nm --extern-only %t.o | FileCheck %s --check-prefix=OBJECT --implicit-check-not={{[a-z]}}
// OBJECT: U nn_driver_sim
// OBJECT: {{[0-9a-f]+}} D tiny_model
// RUN: nn-compile %s -o %t.so --name tiny --devices %{devices}
// RUN: llvm-nm --dynamic %t.so | FileCheck %s --check-prefix=LIBRARY --implicit-check-not={{[a-z]}}
// LIBRARY: {{[0-9a-f]+}} D tiny_model

// RUN: nn-compile %s -o %t.arm.o --target aarch64-linux-gnu --devices %{devices}
// RUN: llvm-readelf --file-header %t.arm.o | FileCheck %s --check-prefix=ARM
// ARM: Type: REL
// ARM: Machine: AArch64

// Two steps use one constant, which is stored once: 1.0, 2.0, 3.0 and 4.0.
// RUN: nn-opt %s --nn-pipeline=devices=%{devices} | nn-translate --emit-llvm -o %t.ll
// RUN: llvm-as %t.ll -o /dev/null
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// IR: private constant [16 x i8] c"\00\00\80?\00\00\00@\00\00@@\00\00\80@"
// IR: @model_model = constant <{

!t = tensor<4xf32>
func.func @main(%x: !t) -> !t {
  %c = nn.constant dense<[1.0, 2.0, 3.0, 4.0]> : !t
  %0 = nn.add %x, %c : (!t, !t) -> !t
  %1 = nn.mul %0, %c : (!t, !t) -> !t
  return %1 : !t
}
