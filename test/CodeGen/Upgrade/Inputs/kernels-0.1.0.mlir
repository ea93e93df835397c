#map = affine_map<(d0) -> (d0)>
module {
  nn.region @region0(%arg0: tensor<1x32x32x16xf32>, %arg1: tensor<i1>) -> (tensor<1x32x32x16xf32>, tensor<2xf32>) attributes {device = "cpu"} {
    %0 = nn.constant dense<5.000000e-01> : tensor<16x3x3x16xf32> 
    %1 = nn.conv2d %arg0, %0 strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (tensor<1x32x32x16xf32>, tensor<16x3x3x16xf32>) -> tensor<1x32x32x16xf32>
    %2 = nn.if %arg1 : (tensor<i1>) -> tensor<1xf32> {
      %5 = nn.constant dense<1.000000e+00> : tensor<1xf32> 
      nn.yield %5 : tensor<1xf32>
    } else {
      %5 = nn.constant dense<2.000000e+00> : tensor<1xf32> 
      nn.yield %5 : tensor<1xf32>
    }
    %3 = nn.neg %2 : (tensor<1xf32>) -> tensor<1xf32>
    %4 = nn.concat %2, %3 axis 0 : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
    nn.yield %1, %4 : tensor<1x32x32x16xf32>, tensor<2xf32>
  }
  nn.schedule @main(%arg0: tensor<1x32x32x16xf32>, %arg1: tensor<i1>) -> (tensor<1x32x32x16xf32>, tensor<2xf32>) attributes {arena_bytes = 0 : i64, preference = #nn<preference fast>} {
    %0:2 = nn.step @region0(%arg0, %arg1) offsets [-1, -1] : (tensor<1x32x32x16xf32>, tensor<i1>) -> (tensor<1x32x32x16xf32>, tensor<2xf32>)
    nn.yield %0#0, %0#1 : tensor<1x32x32x16xf32>, tensor<2xf32>
  }
  module attributes {nncpu.isas = ["sse2"], nncpu.triple = "x86_64-unknown-linux-gnu", nncpu.tune = "x86-64"} {
    nn.region @region0(%arg0: tensor<1x32x32x16xf32>, %arg1: tensor<i1>) -> (tensor<1x32x32x16xf32>, tensor<2xf32>) attributes {device = "cpu", nncpu.scratch_bytes = 294912 : i64} {
      %0 = nn.constant dense<2.000000e+00> : tensor<1xf32> 
      %1 = nn.constant dense<1.000000e+00> : tensor<1xf32> 
      %2 = nn.constant dense<0.5> : tensor<1x36x1x1x1x16x16x1xf32> 
      %3 = nncpu.kernel(%arg0) offset 147456 : (tensor<1x32x32x16xf32>) -> tensor<1x8x8x576xf32> {
      ^bb0(%arg2: tensor<1x32x32x16xf32>):
        %9 = nncpu.winograd_input %arg2 tile 4 padding [1, 1] : (tensor<1x32x32x16xf32>) -> tensor<1x8x8x576xf32>
        nn.yield %9 : tensor<1x8x8x576xf32>
      }
      %4 = nncpu.kernel(%3, %2) offset 0 : (tensor<1x8x8x576xf32>, tensor<1x36x1x1x1x16x16x1xf32>) -> tensor<1x8x8x576xf32> {
      ^bb0(%arg2: tensor<1x8x8x576xf32>, %arg3: tensor<1x36x1x1x1x16x16x1xf32>):
        %9 = nncpu.conv %arg2, %arg3 strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x8x8x576xf32>, tensor<1x36x1x1x1x16x16x1xf32>) -> tensor<1x8x8x576xf32>
        nn.yield %9 : tensor<1x8x8x576xf32>
      }
      %5 = nncpu.kernel(%4) output 0 offset 0 : (tensor<1x8x8x576xf32>) -> tensor<1x32x32x16xf32> {
      ^bb0(%arg2: tensor<1x8x8x576xf32>):
        %9 = nncpu.winograd_output %arg2 tile 4 : (tensor<1x8x8x576xf32>) -> tensor<1x32x32x16xf32>
        nn.yield %9 : tensor<1x32x32x16xf32>
      }
      %6 = nn.if %arg1 {nncpu.homes = array<i64: 0>} : (tensor<i1>) -> tensor<1xf32> {
        nn.yield %1 : tensor<1xf32>
      } else {
        nn.yield %0 : tensor<1xf32>
      }
      %7 = nncpu.kernel(%6) output 1 offset 4 : (tensor<1xf32>) -> tensor<1xf32> {
      ^bb0(%arg2: tensor<1xf32>):
        %9 = tensor.empty() : tensor<1xf32>
        %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg2 : tensor<1xf32>) outs(%9 : tensor<1xf32>) {
        ^bb0(%in: f32, %out: f32):
          %11 = arith.negf %in : f32
          linalg.yield %11 : f32
        } -> tensor<1xf32>
        nn.yield %10 : tensor<1xf32>
      }
      %8 = nncpu.kernel(%6, %7) output 1 offset 0 : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32> {
      ^bb0(%arg2: tensor<1xf32>, %arg3: tensor<1xf32>):
        %9 = nn.concat %arg2, %arg3 axis 0 {nncpu.in_place = array<i1: false, true>} : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
        nn.yield %9 : tensor<2xf32>
      }
      nn.yield %5, %8 : tensor<1x32x32x16xf32>, tensor<2xf32>
    }
  }
}
