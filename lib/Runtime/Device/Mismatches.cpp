// The part of Tolerances that reads tensors, which only a result check links.

#include "Tolerances.h"

namespace nn::runtime {

ErrorBound Tolerances::errorBound(uint32_t dtype, const Elements &onCpu) const {
  auto [absolute, relative] = byType[dtype];
  return {absolute, relative, relative ? onCpu.scale() : 0};
}

nn_status Tolerances::describeMismatch(const Slot &slot, size_t index,
                                       Number onDevice, Number onCpu,
                                       const ErrorBound &allowed) {
  bool isComplex = findDataType(slot.dtype).isComplex();
  return fail(NN_DEVICE_FAILED,
              "element %zu of '%s' is %.9Lg on the device and %.9Lg on the CPU "
              "(the tolerance is %.3Lg)",
              index >> isComplex, slot.name, onDevice, onCpu,
              allowed.at(onCpu));
}

nn_status Tolerances::compare(const Slot &slot, const void *onDevice,
                              const void *onCpu, uint64_t bytes) const {
  Elements got(slot.dtype, onDevice, bytes), expected(slot.dtype, onCpu, bytes);
  ErrorBound allowed = errorBound(slot.dtype, expected);
  for (size_t i = 0; i < got.size(); ++i)
    if (!allowed.admits(got, expected, i))
      return explain("mismatch",
                     describeMismatch(slot, i, got[i], expected[i], allowed));
  return NN_OK;
}

} // namespace nn::runtime
