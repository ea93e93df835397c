#ifndef NN_RUNTIME_TOLERANCES_H
#define NN_RUNTIME_TOLERANCES_H

#include "ModelTables.h"

#include <array>
#include <string_view>

namespace nn::runtime {

/// Begins the keys of those of a device's options that are for the runtime, and
/// not for its driver: "nn.tolerance.float32.absolute".
constexpr std::string_view tolerancePrefix = "nn.tolerance.";

/// How far a device's result may be from the CPU's, for each type.
class Tolerances {
public:
  Tolerances();
  nn_status readOverrides(const nn_device &device);

  /// The error names the first element that is too far off.
  nn_status compare(const Slot &slot, const void *onDevice, const void *onCpu,
                    uint64_t bytes) const;

private:
  struct Tolerance {
    double absolute = 0;
    double relative =
        0; ///< To the largest finite magnitude in the CPU's tensor.
  };
  std::array<Tolerance, NN_COMPLEX128 + 1> byType;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_TOLERANCES_H
