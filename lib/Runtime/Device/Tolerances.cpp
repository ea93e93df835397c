#include "Tolerances.h"

#include "Runtime/Support/Error.h"

#include "Runtime/Support/Text.h"
#include "nn/Runtime/Support/Numbers.h"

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
    std::string_view key = device.options[2 * i];
    if (!key.starts_with(tolerancePrefix))
      continue;
    double *target = nullptr;
    for (uint32_t type = NN_FLOAT32; type < byType.size(); ++type) {
      for (bool isAbsolute : {true, false}) {
        char known[48];
        formatText(known, "%.*s%s.%s", int(tolerancePrefix.size()),
                   tolerancePrefix.data(), nn_dtype_name(type),
                   isAbsolute ? "absolute" : "relative");
        if (key == known)
          target = isAbsolute ? &byType[type].absolute : &byType[type].relative;
      }
    }
    double value = parseDecimal(device.options[2 * i + 1]);
    if (!target || !(value >= 0))
      return fail(NN_BAD_MODEL, "device '%s' has the bad tolerance %s = '%s'",
                  device.name, device.options[2 * i],
                  device.options[2 * i + 1]);
    *target = value;
  }
  return NN_OK;
}

} // namespace nn::runtime
