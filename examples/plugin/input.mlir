func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %root = nn.sqrt %y : (tensor<4xf32>) -> tensor<4xf32>
  %result = nn.div %x, %root : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %result : tensor<4xf32>
}
