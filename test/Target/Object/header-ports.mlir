// RUN: nn-opt %s --nn-pipeline | nn-opt | nn-translate --emit-header | FileCheck %s

// A state is neither an input nor an output.
// CHECK: #define MODEL_STATE_COUNT 1
// CHECK: #define MODEL_INPUT_COUNT 1
// CHECK: #define MODEL_OUTPUT_COUNT 1
// CHECK: #define MODEL_INPUT_0_SIGNATURE_NAME "audio"
// CHECK: #define MODEL_INPUT_0_DTYPE NN_INT8
// CHECK: #define MODEL_INPUT_0_SCALE 2.00000000f
// CHECK: #define MODEL_INPUT_0_ZERO_POINT (-3)
// CHECK: #define MODEL_OUTPUT_0_SIGNATURE_NAME ""
// CHECK-NOT: SCALE
// CHECK: const int8_t *input_0,
// CHECK-NEXT: float *output_0) {
!q = tensor<2x!quant.uniform<i8:f32, 2.0:-3>>
!t = tensor<2xf32>
func.func @main(%x: !q {nn.signature_name = "audio"},
                %state: !t {nn.initial_value = dense<[1.0, 2.0]> : !t}) -> (!t, !t) {
  %0 = nn.dequantize %x : (!q) -> !t
  return %state, %0 : !t, !t
}
