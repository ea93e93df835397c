// The faults that a test can inject.

#ifndef NN_RUNTIME_DEVICE_FAULTS_H
#define NN_RUNTIME_DEVICE_FAULTS_H

#include "nn/Runtime/runtime.h"

#include <iterator>

namespace nn::runtime {

struct FaultKind {
  nn_fault code;
  const char *name;
  /// The driver's process really hangs or dies, so it must be isolated.
  bool isFatal = false;
};

/// In the order of their codes.
inline constexpr FaultKind faultKinds[] = {
    {NN_FAULT_PREPARE, "prepare"},
    {NN_FAULT_LAUNCH, "launch"},
    {NN_FAULT_ERROR, "error"},
    {NN_FAULT_LOST, "lost"},
    {NN_FAULT_HANG, "hang", /*isFatal=*/true},
    {NN_FAULT_CRASH, "crash", /*isFatal=*/true},
    {NN_FAULT_CORRUPT, "corrupt"},
};

constexpr uint32_t lastFault = std::size(faultKinds);

/// Null for NN_FAULT_NONE, and for a number that is no fault.
inline const FaultKind *findFault(uint32_t fault) {
  return fault - 1 < lastFault ? &faultKinds[fault - 1] : nullptr;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_FAULTS_H
