#ifndef NN_TEST_SUM_REGION_H
#define NN_TEST_SUM_REGION_H

#include "nn/Runtime/model_abi.h"

/* Every output is the first constant plus the sum of the inputs. A negative
 * input is the caller's mistake. */
static inline int32_t sum_region(nn_context *context, const nn_tensor *inputs,
                                 nn_tensor *outputs) {
  const float *constants = (const float *)context->constants[0];
  int input_count = (int)constants[1], output_count = (int)constants[2];
  int64_t length = (output_count ? outputs : inputs)[0].dims[0];
  for (int64_t i = 0; i < length; ++i) {
    float sum = constants[0];
    for (int input = 0; input < input_count; ++input) {
      float value = ((const float *)inputs[input].data)[i];
      if (value < 0) {
        context->format_error(context, "a value is negative at %d", &i);
        return NN_INVALID_ARGUMENT;
      }
      sum += value;
    }
    for (int output = 0; output < output_count; ++output)
      ((float *)outputs[output].data)[i] = sum;
  }
  return NN_OK;
}

#endif /* NN_TEST_SUM_REGION_H */
