// Every tensor is written once, before it is read. Inputs are never written,
// which is what lets a run start again. A tensor that stays on a device is read
// only by that device's steps.

#include "ModelTables.h"

namespace nn::runtime {
namespace {

class PlanVerifier {
public:
  explicit PlanVerifier(const ModelTables &model) : model(model) {}

  nn_status begin(const Entry &entry, const Plan &plan);
  nn_status verifyBlock(const nn_block &block);
  bool isMissing(uint32_t slot) const {
    return !values[slot].isInScope && model.slots[slot].bytes != 0;
  }

private:
  struct Value {
    bool isWritten = false, isInScope = false;
    int32_t home = NN_CPU_DEVICE;
    uint32_t wave = UINT32_MAX; ///< The first step of the one that writes it.
  };

  nn_status read(uint32_t step, uint32_t slot, int32_t device) const;
  nn_status write(uint32_t step, std::span<const uint32_t> slots);
  nn_status verifyOverlap(uint32_t step, uint32_t wave) const;
  nn_status verifyInner(uint32_t step, const nn_block &block);

  const ModelTables &model;
  Array<Value> values;
};

} // namespace

nn_status PlanVerifier::begin(const Entry &entry, const Plan &plan) {
  NN_TRY(values.create(model.slots.size()));
  for (uint32_t slot : entry.givenSlots)
    values[slot].isWritten = values[slot].isInScope = true;
  for (uint32_t step : plan.steps())
    for (uint32_t slot : model.steps[step].outputSlots())
      if (model.slots[slot].flags & NN_SLOT_DEVICE_RESIDENT)
        values[slot].home = model.steps[step].device;
  return NN_OK;
}

nn_status PlanVerifier::read(uint32_t step, uint32_t slot,
                             int32_t device) const {
  if (isMissing(slot))
    return fail(NN_BAD_MODEL, "step %u reads '%s' before it is written", step,
                model.slots[slot].name);
  if (int32_t home = values[slot].home; home != NN_CPU_DEVICE && home != device)
    return fail(NN_BAD_MODEL, "step %u reads '%s', which stays on '%s'", step,
                model.slots[slot].name, model.devices[home].name);
  return NN_OK;
}

nn_status PlanVerifier::write(uint32_t step, std::span<const uint32_t> slots) {
  for (uint32_t slot : slots) {
    if (values[slot].isWritten)
      return fail(NN_BAD_MODEL, "step %u overwrites '%s'", step,
                  model.slots[slot].name);
    values[slot].isWritten = values[slot].isInScope = true;
  }
  return NN_OK;
}

nn_status PlanVerifier::verifyOverlap(uint32_t index, uint32_t wave) const {
  const Step &step = model.steps[index];
  bool isSound = wave < index && step.isForDevice();
  for (uint32_t other = wave; other < index; ++other)
    isSound &= model.steps[other].kind == NN_STEP_REGION &&
               model.steps[other].device != step.device;
  for (uint32_t slot : step.inputSlots())
    isSound &= values[slot].wave != wave;
  return isSound ? NN_OK
                 : fail(NN_BAD_MODEL,
                        "step %u cannot overlap the steps before it", index);
}

nn_status PlanVerifier::verifyInner(uint32_t step, const nn_block &block) {
  std::span arguments(block.arguments, block.argument_count);
  NN_TRY(write(step, arguments));
  for (uint32_t i = 0; i < arguments.size(); ++i)
    if (uint32_t next = block.yields[1 + i];
        model.slots[next].flags & NN_SLOT_DEVICE_RESIDENT)
      values[arguments[i]].home = values[next].home;
  NN_TRY(verifyBlock(block));
  // They are overwritten one by one, so a loop cannot yield them.
  for (uint32_t slot : arguments)
    values[slot].isInScope = false;
  for (uint32_t i = 0; i < block.yield_count; ++i)
    NN_TRY(read(step, block.yields[i],
                i >= 1 && i <= arguments.size() ? values[arguments[i - 1]].home
                                                : NN_CPU_DEVICE));
  for (const Step &inner :
       std::span(model.steps).subspan(block.first_step, block.step_count))
    for (uint32_t slot : inner.outputSlots())
      values[slot].isInScope = false;
  return NN_OK;
}

nn_status PlanVerifier::verifyBlock(const nn_block &block) {
  uint32_t wave = block.first_step, end = block.first_step + block.step_count;
  for (uint32_t next = block.first_step; next < end;) {
    uint32_t index = next++;
    const Step &step = model.steps[index];
    if (step.flags & NN_STEP_OVERLAPS)
      NN_TRY(verifyOverlap(index, wave));
    else
      wave = index;
    for (uint32_t slot : step.inputSlots())
      NN_TRY(read(index, slot, step.device));
    for (const nn_block &inner : step.blockList) {
      if (inner.first_step != next || inner.step_count > end - next)
        return fail(NN_BAD_MODEL, "the steps of step %u do not follow it",
                    index);
      NN_TRY(verifyInner(index, inner));
      next += inner.step_count;
    }
    NN_TRY(write(index, step.outputSlots()));
    for (uint32_t slot : step.outputSlots())
      values[slot].wave = wave;
  }
  return NN_OK;
}

nn_status verifyPlan(const ModelTables &model, const Entry &entry,
                     const Plan &plan) {
  PlanVerifier verifier(model);
  NN_TRY(verifier.begin(entry, plan));
  NN_TRY(verifier.verifyBlock(plan));
  for (uint32_t index = 0; index < model.slots.size(); ++index)
    if (const Slot &slot = model.slots[index];
        &model.entries[slot.entry] == &entry &&
        slot.kind != NN_SLOT_TEMPORARY && verifier.isMissing(index))
      return fail(NN_BAD_MODEL, "no step writes '%s'", slot.name);
  return NN_OK;
}

} // namespace nn::runtime
