#include "sum_region.h"

int32_t nn_sim_region(nn_context *context, const nn_tensor *inputs,
                      nn_tensor *outputs) {
  return sum_region(context, inputs, outputs);
}
