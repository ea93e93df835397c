// RUN: nn-opt %s --nn-convert-to-linalg | nn-opt | FileCheck %s

!image = tensor<1x4x4x2xf32>

// CHECK-DAG: #[[ROW:.*]] = affine_map<(d0, d1) -> (0, d1)>
// CHECK-DAG: #[[TURN:.*]] = affine_map<(d0, d1, d2) -> (d2, d0, d1)>

// CHECK-LABEL: @broadcast
// CHECK: linalg.generic {indexing_maps = [#{{.*}}, #[[ROW]], #
// CHECK: arith.addf
// CHECK: arith.cmpf olt
nn.region @broadcast(%a: tensor<2x3xf32>, %b: tensor<1x3xf32>) -> tensor<2x3xf32> attributes {device = "cpu"} {
  %0 = nn.add %a, %b activation relu : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  nn.yield %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @transpose
// CHECK: linalg.generic {indexing_maps = [#[[TURN]], #
nn.region @transpose(%a: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> attributes {device = "cpu"} {
  %0 = nn.transpose %a permutation [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  nn.yield %0 : tensor<3x4x2xf32>
}

// Only the padded axes are checked. A maximum reads the edge again instead.
// CHECK-LABEL: @windows
// CHECK: nn.load {{.*}} checked [3]
// CHECK: iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "parallel"]
// CHECK: arith.minsi
// CHECK-NOT: checked
// CHECK: arith.maximumf
nn.region @windows(%x: !image) -> tensor<1x4x3x3xf32> attributes {device = "cpu"} {
  %0 = nn.pad constant %x low [0, 0, 0, 0] high [0, 0, 0, 1] : (!image) -> tensor<1x4x4x3xf32>
  %1 = nn.max_pool2d %0 window [2, 2] strides [1, 1] padding [0, 1, 0, 0] : (tensor<1x4x4x3xf32>) -> tensor<1x4x3x3xf32>
  nn.yield %1 : tensor<1x4x3x3xf32>
}

// CHECK-LABEL: @softmax
// CHECK: arith.maximumf
// CHECK: math.exp
// CHECK: arith.addf
// CHECK: arith.divf
nn.region @softmax(%x: !image) -> !image attributes {device = "cpu"} {
  %0 = nn.softmax %x axis 3 : (!image) -> !image
  nn.yield %0 : !image
}

// CHECK-LABEL: @slices
// CHECK: nn.slice %arg0 starts [0, 1, 0, 0]
// CHECK-NOT: nn.slice
// CHECK: tensor.extract
nn.region @slices(%x: !image) -> tensor<1x2x4x1xf32> attributes {device = "cpu"} {
  %0 = nn.slice %x starts [0, 1, 0, 0] sizes [1, 2, 4, 2] strides [1, 1, 1, 1] : (!image) -> tensor<1x2x4x2xf32>
  %1 = nn.slice %0 starts [0, 0, 0, 1] sizes [1, 2, 4, 1] strides [1, 1, 1, 1] : (tensor<1x2x4x2xf32>) -> tensor<1x2x4x1xf32>
  nn.yield %1 : tensor<1x2x4x1xf32>
}
