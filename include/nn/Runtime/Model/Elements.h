#ifndef NN_RUNTIME_MODEL_ELEMENTS_H
#define NN_RUNTIME_MODEL_ELEMENTS_H

#include "nn/Runtime/Model/DataType.h"

#include <optional>

namespace nn::runtime {

/// On some targets it is a double, and rounds large 64-bit integers.
using Number = long double;

/// A tensor of any type, as numbers. A complex number counts as two real ones.
class Elements {
public:
  Elements(uint32_t dtype, const void *data, uint64_t bytes);

  size_t size() const { return count; }
  Number operator[](size_t index) const;
  /// Exact, if the elements are 64-bit integers.
  std::optional<uint64_t> findWideGap(const Elements &other,
                                      size_t index) const;
  /// The largest finite magnitude, but for a mask's. Models hide scores under
  /// values from -10,000 down, beside which any error would look small.
  Number scale() const;
  /// As fast as memory, since every run asks.
  bool areAllFinite() const;
  bool holdsNan() const;

  /// Writes `value`, as near as the type allows, at `index` of a tensor like
  /// this one. Only for floats, and for the integers that store quantised ones.
  void store(void *tensor, size_t index, Number value) const;

private:
  uint32_t dtype; ///< Never a complex one.
  const void *data;
  size_t count;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_ELEMENTS_H
