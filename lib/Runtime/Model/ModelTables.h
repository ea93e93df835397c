#ifndef NN_RUNTIME_MODEL_MODELTABLES_H
#define NN_RUNTIME_MODEL_MODELTABLES_H

#include "AbiStruct.h"

#include <algorithm>
#include <span>
#include <vector>

namespace nn::runtime {

constexpr const char *cpuName = "cpu";

struct Slot : nn_slot {
  nn_constant initialValue; ///< Empty if the state starts as zeros.
  int64_t bytes;            ///< NN_DYNAMIC if its shape is.
};

struct Region : nn_region {
  std::vector<nn_constant> constantList;
};

struct Payload : nn_payload {
  std::vector<nn_constant> constantList;
};

struct Step : nn_step {
  std::vector<Payload> payloadList;

  bool isForDevice() const { return device != NN_CPU_DEVICE; }
  std::span<const uint32_t> inputSlots() const { return {inputs, input_count}; }
  std::span<const uint32_t> outputSlots() const {
    return {outputs, output_count};
  }
};

struct CpuVariant : nn_variant {
  std::vector<Region> regionList;
};

/// A model's tables in this runtime's layout, whichever version wrote them.
/// After `load`, every index and range in them can be trusted.
struct ModelTables {
  nn_model header{};
  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<nn_device> devices;
  std::vector<CpuVariant> variants;

  nn_status load(const nn_model *model);

  uint32_t outputSlot(uint32_t output) const {
    return header.input_count + output;
  }
  const void *address(const nn_constant &constant) const {
    return static_cast<const char *>(header.weights) + constant.offset;
  }
  /// Whether no step but this device's reads or writes the slot.
  bool isUsedOnlyBy(int32_t device, uint32_t slot) const {
    return std::ranges::all_of(steps, [&](const Step &step) {
      return step.device == device ||
             (!std::ranges::count(step.inputSlots(), slot) &&
              !std::ranges::count(step.outputSlots(), slot));
    });
  }
  const char *deviceName(const Step &step) const {
    return step.isForDevice() ? devices[step.device].name : cpuName;
  }
};

inline nn_status checkIndex(const char *what, uint32_t index, size_t count) {
  if (index < count)
    return NN_OK;
  return fail(NN_INVALID_ARGUMENT, "there is no %s %u: the model has %zu", what,
              index, count);
}

/// Checks the tables' contents against each other.
nn_status verifyModel(const ModelTables &model);

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_MODELTABLES_H
