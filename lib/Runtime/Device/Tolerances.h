#ifndef NN_RUNTIME_DEVICE_TOLERANCES_H
#define NN_RUNTIME_DEVICE_TOLERANCES_H

#include "Runtime/Model/ModelTables.h"
#include "nn/Runtime/Model/Elements.h"

#include <array>
#include <cmath>
#include <string_view>

namespace nn::runtime {

/// Begins the keys of those of a device's options that are for the runtime, and
/// not for its driver: "nn.tolerance.float32.absolute".
constexpr std::string_view tolerancePrefix = "nn.tolerance.";

/// How far off the elements of one tensor may be.
struct ErrorBound {
  Number at(Number onCpu) const {
    Number own = std::isfinite(onCpu) ? std::abs(onCpu) : 0;
    return absolute + relative * std::max(scale, own);
  }
  bool admits(Number onDevice, Number onCpu) const {
    return onDevice == onCpu || std::abs(onDevice - onCpu) <= at(onCpu) ||
           (std::isnan(onDevice) && std::isnan(onCpu));
  }

  bool admits(const Elements &onDevice, const Elements &onCpu,
              size_t index) const {
    std::optional<uint64_t> gap = onDevice.findWideGap(onCpu, index);
    return gap ? Number(*gap) <= at(onCpu[index])
               : admits(onDevice[index], onCpu[index]);
  }

  Number absolute = 0, relative = 0, scale = 0;
};

/// How far a device's result may be from the CPU's, for each type.
class Tolerances {
public:
  Tolerances();
  nn_status readOverrides(const nn_device &device);

  double relative(uint32_t dtype) const { return byType[dtype].relative; }
  /// Whether a quantised result may be a level off.
  bool allowsRoundingOfLevels() const { return byType[NN_INT8].absolute >= 1; }
  ErrorBound errorBound(uint32_t dtype, const Elements &onCpu) const;
  /// Sets the thread's error text, and returns NN_DEVICE_FAILED.
  static nn_status describeMismatch(const Slot &slot, size_t index,
                                    Number onDevice, Number onCpu,
                                    const ErrorBound &allowed);

  /// The error names the first element that is too far off.
  nn_status compare(const Slot &slot, const void *onDevice, const void *onCpu,
                    uint64_t bytes) const;

private:
  struct Tolerance {
    double absolute = 0;
    double relative = 0; ///< To the scale of the CPU's tensor.
  };
  std::array<Tolerance, std::size(dataTypes) + 1> byType;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_TOLERANCES_H
