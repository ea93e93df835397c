#ifndef NN_RUNTIME_MODEL_MODELTABLES_H
#define NN_RUNTIME_MODEL_MODELTABLES_H

#include "AbiStruct.h"
#include "Runtime/Support/Array.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace nn::runtime {

constexpr const char *cpuName = "cpu";

struct Slot : nn_slot {
  nn_constant initialValue; ///< Empty if the state starts as zeros.
  int64_t bytes;            ///< NN_DYNAMIC if its shape is.
  Array<nn_tied_axis> tiedAxes = {};

  bool isState() const {
    return kind == NN_SLOT_STATE_IN || kind == NN_SLOT_STATE_OUT;
  }
};

struct Region : nn_region {
  Array<nn_constant> constantList;
};

struct Payload : nn_payload {
  Array<nn_constant> constantList;
};

struct Step : nn_step {
  Array<Payload> payloadList;
  Array<nn_block> blockList;
  bool isInLoop = false;

  /// The steps in its blocks, at any depth. They follow it.
  uint32_t innerStepCount() const {
    uint32_t count = 0;
    for (const nn_block &block : blockList)
      count += block.step_count;
    return count;
  }
  bool isForDevice() const { return device != NN_CPU_DEVICE; }
  std::span<const uint32_t> inputSlots() const { return {inputs, input_count}; }
  std::span<const uint32_t> outputSlots() const {
    return {outputs, output_count};
  }
};

struct CpuVariant : nn_variant {
  Array<Region> regionList;
};

struct Plan : nn_block {
  auto steps() const {
    return std::views::iota(first_step, first_step + step_count);
  }

  Array<uint32_t> devices;
  /// Those that its steps give a shape.
  Array<uint32_t> computedDynamicSlots;
};

struct Entry : nn_entry {
  // Each checks one of the caller's indices, and makes it an index of the
  // tables.
  nn_status findInput(uint32_t &index) const {
    return find("input", first_input, input_count, index);
  }
  nn_status findOutput(uint32_t &index) const {
    return find("output", first_output, output_count, index);
  }
  nn_status findStep(uint32_t &index, uint32_t plan = 0) const {
    return find("step", planList[plan].first_step, planList[plan].step_count,
                index);
  }

  Array<Plan> planList;
  /// In and out.
  Array<uint32_t> stateSlots;
  /// What a run starts from: its inputs and its states.
  Array<uint32_t> givenSlots;

private:
  static nn_status find(const char *what, uint32_t first, uint32_t count,
                        uint32_t &index);
};

/// A model's tables in this runtime's layout, whichever version wrote them.
/// After `load`, every index and range in them can be trusted.
struct ModelTables {
  nn_model header{};
  Array<Slot> slots;
  Array<Step> steps;
  Array<nn_device> devices;
  Array<CpuVariant> variants;
  Array<Entry> entries;

  nn_status load(const nn_model *model);

  /// The one that the model stands for.
  const Entry &entry() const { return entries[header.entry]; }
  nn_status findEntry(const char *name, uint32_t &index) const;
  /// Of all entries.
  uint32_t portCount() const {
    return header.input_count + header.output_count;
  }
  const void *address(const nn_constant &constant) const {
    return static_cast<const char *>(header.weights) + constant.offset;
  }
  /// Whether no step of the plan but this device's reads or writes the slot.
  bool isUsedOnlyBy(int32_t device, uint32_t slot, const Plan &plan) const;
  /// For each of a loop's stacks, the slot that has its items' shape.
  std::span<const uint32_t> findEmptyStacks(const Step &loop) const;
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

inline nn_status lacksDriver(const char *name) {
  return fail(NN_DEVICE_UNAVAILABLE,
              "the program has no driver '%s': give it one with "
              "nn_compilation_set_driver or nn_compilation_set_driver_library",
              name);
}

/// Checks the tables' contents against each other.
nn_status verifyModel(const ModelTables &model);
/// The part of that which follows the tensors through a plan's steps.
nn_status verifyPlan(const ModelTables &model, const Entry &entry,
                     const Plan &plan);

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_MODELTABLES_H
