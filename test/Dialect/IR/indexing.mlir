// The ops on integers, booleans and indices print what parses again, in both forms.
// RUN: nn-opt %s | nn-opt | FileCheck %s
// RUN: nn-opt %s --mlir-print-op-generic | nn-opt | FileCheck %s

!real = tensor<2x3xf32>
!bytes = tensor<2x3xui8>
!flags = tensor<2x3xi1>

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: !real, %n: !bytes, %z: tensor<3xcomplex<f32>>) {
  // CHECK-NEXT: nn.compare ge %arg1, %arg1 : {{.*}} -> tensor<2x3xi1>
  %0 = nn.compare ge %n, %n : (!bytes, !bytes) -> !flags
  // CHECK-NEXT: nn.select %0, %arg2, %arg2 : {{.*}} -> tensor<2x3xcomplex<f32>>
  nn.select %0, %z, %z : (!flags, tensor<3xcomplex<f32>>, tensor<3xcomplex<f32>>) -> tensor<2x3xcomplex<f32>>
  // CHECK-NEXT: nn.and %0, %0 :
  nn.and %0, %0 : (!flags, !flags) -> !flags
  // CHECK-NEXT: nn.or %0, %0 :
  nn.or %0, %0 : (!flags, !flags) -> !flags
  // CHECK-NEXT: nn.xor %arg1, %arg1 :
  nn.xor %n, %n : (!bytes, !bytes) -> !bytes
  // CHECK-NEXT: nn.shift_left %arg1, %arg1 :
  nn.shift_left %n, %n : (!bytes, !bytes) -> !bytes
  // CHECK-NEXT: nn.shift_right %arg1, %arg1 :
  nn.shift_right %n, %n : (!bytes, !bytes) -> !bytes
  // CHECK-NEXT: nn.rem %arg0, %arg0 :
  nn.rem %x, %x : (!real, !real) -> !real
  // CHECK-NEXT: nn.atan2 %arg0, %arg0 :
  nn.atan2 %x, %x : (!real, !real) -> !real
  // CHECK-NEXT: nn.cast %arg1 : {{.*}} -> tensor<2x3xf16>
  nn.cast %n : (!bytes) -> tensor<2x3xf16>
  // CHECK-NEXT: nn.bitcast %arg2 : {{.*}} -> tensor<3xi64>
  nn.bitcast %z : (tensor<3xcomplex<f32>>) -> tensor<3xi64>
  return
}

// CHECK-LABEL: @indexing
func.func @indexing(%x: !real, %i: tensor<?x1xi64>, %boxes: tensor<3x4xf32>, %limit: tensor<f32>) {
  // CHECK-NEXT: nn.gather %arg0, %arg1 axis 0 : {{.*}} -> tensor<?x3xf32>
  %0 = nn.gather %x, %i axis 0 : (!real, tensor<?x1xi64>) -> tensor<?x3xf32>
  // CHECK-NEXT: nn.scatter %arg0, %arg1, %0 axis 0 :
  nn.scatter %x, %i, %0 axis 0 : (!real, tensor<?x1xi64>, tensor<?x3xf32>) -> !real
  // CHECK-NEXT: nn.scatter %arg0, %arg1, %0 axis 0 combine max :
  nn.scatter %x, %i, %0 axis 0 combine max : (!real, tensor<?x1xi64>, tensor<?x3xf32>) -> !real
  // CHECK-NEXT: nn.cumsum %arg0 axis 1 :
  nn.cumsum %x axis 1 : (!real) -> !real
  // CHECK-NEXT: nn.top_k %arg0 k 2 : {{.*}} -> tensor<2x2xi32>
  nn.top_k %x k 2 : (!real) -> tensor<2x2xi32>
  // CHECK-NEXT: nn.non_max_suppression %arg2, %arg0, %arg3, %arg3 count 5 : {{.*}} -> tensor<2x5xi32>
  nn.non_max_suppression %boxes, %x, %limit, %limit count 5 : (tensor<3x4xf32>, !real, tensor<f32>, tensor<f32>) -> tensor<2x5xi32>
  return
}
