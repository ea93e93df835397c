module {
  nn.device "gpu" driver "opencl" options {}
  nn.region @region0(%arg0: tensor<300xf32>) -> tensor<300xf32> attributes {device = "gpu"} {
    %0 = nn.constant dense<2.000000e+00> : tensor<1xf32> 
    %1 = nn.mul %arg0, %0 : (tensor<300xf32>, tensor<1xf32>) -> tensor<300xf32>
    nn.yield %1 : tensor<300xf32>
  }
  nn.schedule @main(%arg0: tensor<300xf32>) -> tensor<300xf32> attributes {arena_bytes = 0 : i64, preference = #nn<preference fast>} {
    %0 = nn.step @region0(%arg0) offsets [-1] : (tensor<300xf32>) -> tensor<300xf32>
    nn.yield %0 : tensor<300xf32>
  }
  gpu.module @region0_gpu attributes {nn.constants = [], nn.launches = [array<i64: 0, 2, 0, 0, 0, 1, 0, 0>], nn.scratch_bytes = 0 : i64} {
    gpu.func @k0(%arg0: memref<300xf32>, %arg1: memref<300xf32>) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
      %block_id_x = gpu.block_id  x
      %0 = arith.index_castui %block_id_x : index to i32
      %thread_id_x = gpu.thread_id  x
      %1 = arith.index_castui %thread_id_x : index to i32
      %c256_i32 = arith.constant 256 : i32
      %2 = arith.muli %0, %c256_i32 : i32
      %3 = arith.addi %2, %1 : i32
      %c300_i32 = arith.constant 300 : i32
      %4 = arith.cmpi ult, %3, %c300_i32 : i32
      scf.if %4 {
        %5 = arith.index_castui %3 : i32 to index
        %6 = memref.load %arg0[%5] : memref<300xf32>
        %cst = arith.constant 2.000000e+00 : f32
        %7 = arith.mulf %6, %cst : f32
        memref.store %7, %arg1[%5] : memref<300xf32>
      }
      gpu.return
    }
  }
}
