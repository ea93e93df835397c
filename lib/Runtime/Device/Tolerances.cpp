#include "Tolerances.h"

#include "Runtime/Support/Error.h"

#include <charconv>
#include <cmath>
#include <string>

namespace nn::runtime {

Tolerances::Tolerances() {
  byType[NN_FLOAT16] = {1e-3, 1e-2};
  byType[NN_FLOAT32] = byType[NN_COMPLEX64] = {1e-5, 1e-4};
  byType[NN_FLOAT64] = byType[NN_COMPLEX128] = {1e-10, 1e-9};
  // Quantised results, which devices round in their own ways.
  byType[NN_INT8] = byType[NN_UINT8] = byType[NN_INT16] = {2, 0};
}

nn_status Tolerances::readOverrides(const nn_device &device) {
  for (size_t i = 0; i < device.option_count; ++i) {
    std::string_view key = device.options[2 * i],
                     text = device.options[2 * i + 1];
    if (!key.starts_with(tolerancePrefix))
      continue;
    double *target = nullptr;
    for (uint32_t type = NN_FLOAT32; type < byType.size(); ++type) {
      std::string stem = std::string(tolerancePrefix) + nn_dtype_name(type);
      if (key == stem + ".absolute")
        target = &byType[type].absolute;
      if (key == stem + ".relative")
        target = &byType[type].relative;
    }
    double value = -1;
    const char *end = text.data() + text.size();
    if (!target ||
        std::from_chars(device.options[2 * i + 1], end, value).ptr != end ||
        !(value >= 0))
      return fail(NN_BAD_MODEL, "device '%s' has the bad tolerance %s = '%s'",
                  device.name, device.options[2 * i],
                  device.options[2 * i + 1]);
    *target = value;
  }
  return NN_OK;
}

} // namespace nn::runtime
