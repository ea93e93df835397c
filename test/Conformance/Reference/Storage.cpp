// Between a tensor's bytes and its real values.

#include "Ops.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace reference {

/// Calls `visit` with a zero of the tensor's type, if the driver has that.
template <typename Visit>
static void withType(const onednn::Tensor &tensor, Visit visit) {
  auto offer = [&](nn_dtype dtype, auto zero) {
    if (tensor.dtype == dtype)
      visit(zero);
  };
  offer(NN_FLOAT32, float());
  offer(NN_INT8, int8_t());
  offer(NN_UINT8, uint8_t());
  offer(NN_INT16, int16_t());
  offer(NN_INT32, int32_t());
}

bool hasType(const onednn::Tensor &tensor) {
  bool isKnown = false;
  withType(tensor, [&](auto) { isKnown = true; });
  return isKnown;
}

bool isPlainInteger(const onednn::Tensor &tensor) {
  return tensor.dtype != NN_FLOAT32 && tensor.scales.empty();
}

Real wrapToType(const onednn::Tensor &tensor, Real value) {
  withType(tensor,
           [&]<typename Stored>(Stored) { value = Stored(int64_t(value)); });
  return value;
}

int64_t countElements(const Dims &dims) {
  return std::reduce(dims.begin(), dims.end(), int64_t(1), std::multiplies());
}

static size_t findChannel(const onednn::Tensor &tensor, size_t element) {
  if (tensor.scales.size() == 1)
    return 0;
  Dims inner(tensor.dims.begin() + tensor.quantizedAxis + 1, tensor.dims.end());
  return element / countElements(inner) % tensor.scales.size();
}

Array load(const onednn::Tensor &tensor, const void *data, const Bug &bug) {
  Array array{tensor.dims, std::vector<Real>(countElements(tensor.dims))};
  withType(tensor, [&]<typename Stored>(Stored) {
    std::copy_n(static_cast<const Stored *>(data), array.values.size(),
                array.values.begin());
  });
  for (size_t i = 0; i < array.values.size() && !tensor.scales.empty(); ++i) {
    size_t channel =
        bug("one scale for all channels") ? 0 : findChannel(tensor, i);
    if (!bug("zero point ignored"))
      array.values[i] -= tensor.zeroPoints[channel];
    array.values[i] *= tensor.scales[channel];
  }
  return array;
}

std::string store(const onednn::Tensor &tensor, const std::vector<Real> &values,
                  const Bug &bug) {
  std::string bytes;
  withType(tensor, [&]<typename Stored>(Stored) {
    using Limits = std::numeric_limits<Stored>;
    for (Real value : values) {
      if (!tensor.scales.empty()) {
        value = std::nearbyint(value / tensor.scales[0]) + tensor.zeroPoints[0];
        if (!bug("no saturation"))
          value = std::clamp<Real>(value, Limits::lowest(), Limits::max());
      }
      auto stored = Limits::is_integer ? Stored(int64_t(value)) : Stored(value);
      bytes.append(reinterpret_cast<const char *>(&stored), sizeof stored);
    }
  });
  return bytes;
}

} // namespace reference
