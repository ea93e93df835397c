// RUN: nn-opt %s --nn-infer-shapes | nn-opt | FileCheck %s

// CHECK-LABEL: @through_a_chain
// CHECK-SAME: -> tensor<3x2xf32>
// CHECK-NEXT: nn.add {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: nn.transpose {{.*}} (tensor<2x3xf32>) -> tensor<3x2xf32>
func.func @through_a_chain(%x: tensor<2x1xf32>, %y: tensor<3xf32>) -> tensor<?x?xf32> {
  %0 = nn.add %x, %y : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<?x?xf32>
  %1 = nn.transpose %0 permutation [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: @dynamic_batch_stays
// CHECK-SAME: -> tensor<?x3xf32, #nn.dims<s0>>
func.func @dynamic_batch_stays(%x: tensor<?x3xf32>) -> tensor<?x?xf32> {
  %0 = nn.exp %x : (tensor<?x3xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @declared_size_is_kept
// CHECK-SAME: -> tensor<5x3xf32>
func.func @declared_size_is_kept(%x: tensor<?x3xf32>) -> tensor<5x?xf32> {
  %0 = nn.exp %x : (tensor<?x3xf32>) -> tensor<5x?xf32>
  return %0 : tensor<5x?xf32>
}

// CHECK: @declaration(tensor<?xf32>) -> tensor<?xf32>
func.func private @declaration(tensor<?xf32>) -> tensor<?xf32>
