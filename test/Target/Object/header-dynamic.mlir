// RUN: nn-opt %s --nn-pipeline | nn-translate --emit-header | FileCheck %s

// CHECK: #define MODEL_INPUT_0_SHAPE {NN_DYNAMIC, 3}
// CHECK-NOT: MODEL_INPUT_0_BYTES
// CHECK: #define MODEL_INPUT_1_BYTES 12
// CHECK: #define MODEL_OUTPUT_0_SHAPE {NN_DYNAMIC, 3}
// CHECK-NOT: ELEMENTS
// CHECK: const float *input_0, const int64_t input_0_dims[2],
// CHECK-NEXT: const float *input_1,
// CHECK-NEXT: float *output_0, size_t output_0_capacity) {
// CHECK: nn_execution_set_input_shape(execution, 0, input_0_dims, MODEL_INPUT_0_RANK);
// CHECK: nn_execution_set_output(execution, 0, output_0, output_0_capacity);
func.func @main(%x: tensor<?x3xf32>, %y: tensor<3xf32>) -> tensor<?x3xf32> {
  %0 = nn.add %x, %y : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
