#include "ModelTables.h"
#include "Runtime/Support/Error.h"
#include "Shape.h"

namespace nn::runtime {

static bool fits(uint64_t offset, uint64_t bytes, uint64_t total) {
  return offset <= total && bytes <= total - offset;
}

static bool hasTexts(const char *const *texts, size_t count) {
  return count == 0 ||
         (texts && std::count(texts, texts + count, nullptr) == 0);
}

static nn_status verifyConstants(const ModelTables &model,
                                 std::span<const nn_constant> constants) {
  const nn_model &header = model.header;
  uint64_t total =
      header.weights || header.weights_file ? header.weight_bytes : 0;
  for (const nn_constant &constant : constants)
    if (!fits(constant.offset, constant.bytes, total))
      return fail(NN_BAD_MODEL,
                  "a constant of %" PRIu64 " bytes at %" PRIu64
                  " lies outside its %" PRIu64 " bytes of weights",
                  constant.bytes, constant.offset, total);
  return NN_OK;
}

static nn_status verifyType(const Slot &slot) {
  if (nn_dtype_bytes(slot.dtype) == 0)
    return fail(NN_BAD_MODEL, "tensor '%s' has the unknown dtype %u", slot.name,
                slot.dtype);
  Shape shape = declaredShape(slot);
  bool hasNegativeSize = std::ranges::any_of(
      shape, [](int64_t size) { return size < NN_DYNAMIC; });
  if (hasNegativeSize || (isStatic(shape) && slot.bytes == NN_DYNAMIC))
    return fail(NN_BAD_MODEL, "tensor '%s' has the impossible shape %s",
                slot.name, ShapeText(shape).get());
  return NN_OK;
}

/// Whether they can be slots of one state.
static bool agree(const Slot &slot, const Slot &other) {
  return slot.dtype == other.dtype && slot.rank == other.rank &&
         (slot.flags & NN_SLOT_GROWS) == (other.flags & NN_SLOT_GROWS) &&
         (&slot == &other || slot.entry != other.entry ||
          slot.kind != other.kind);
}

static nn_status verifyState(const ModelTables &model, const Slot &slot) {
  bool isSound = slot.index < model.header.state_count, isRead = false;
  for (const Slot &other : model.slots) {
    if (!other.isState() || other.index != slot.index)
      continue;
    isSound &= agree(slot, other);
    isRead |= other.entry == slot.entry && other.kind == NN_SLOT_STATE_IN;
  }
  if (slot.flags & NN_SLOT_APPENDS)
    isSound &= isRead && (slot.flags & NN_SLOT_GROWS);
  if (!isSound || ((slot.flags & NN_SLOT_GROWS) && slot.rank == 0))
    return fail(NN_BAD_MODEL, "the slots of state %u of %u do not fit together",
                slot.index, model.header.state_count);
  for (const nn_tied_axis &tie : slot.tiedAxes)
    if (tie.axis >= slot.rank || tie.input_slot >= model.header.input_count ||
        model.slots[tie.input_slot].entry != slot.entry ||
        tie.input_axis >= model.slots[tie.input_slot].rank)
      return fail(NN_BAD_MODEL, "state '%s' is tied to no input's axis",
                  slot.name);
  if (slot.initial_value && slot.initialValue.bytes != uint64_t(slot.bytes))
    return fail(NN_BAD_MODEL,
                "state '%s' has %" PRId64
                " bytes, but its initial value %" PRIu64,
                slot.name, slot.bytes, slot.initialValue.bytes);
  return verifyConstants(model, {&slot.initialValue, 1});
}

static nn_status verifyPlace(const ModelTables &model, uint32_t position) {
  const nn_model &header = model.header;
  const Slot &slot = model.slots[position];
  if ((slot.flags & NN_SLOT_DEVICE_RESIDENT) && slot.kind != NN_SLOT_TEMPORARY)
    return fail(NN_BAD_MODEL, "slot %u stays on a device but is no temporary",
                position);
  bool isInput = position < header.input_count;
  if (position < model.portCount()) {
    const Entry &entry = model.entries[slot.entry];
    if (slot.kind != (isInput ? NN_SLOT_INPUT : NN_SLOT_OUTPUT) ||
        slot.index !=
            position - (isInput ? entry.first_input : entry.first_output))
      return fail(NN_BAD_MODEL, "slot %u is not the %s that belongs there",
                  position, isInput ? "input" : "output");
    return NN_OK;
  }
  if (slot.isState())
    return verifyState(model, slot);
  if (slot.kind != NN_SLOT_TEMPORARY)
    return fail(NN_BAD_MODEL, "slot %u cannot be of kind %u", position,
                slot.kind);
  if (slot.bytes != NN_DYNAMIC && !(slot.flags & NN_SLOT_OWN_MEMORY) &&
      !fits(slot.arena_offset, slot.bytes, header.arena_bytes))
    return fail(NN_BAD_MODEL,
                "tensor '%s' lies outside the arena of %" PRIu64 " bytes",
                slot.name, header.arena_bytes);
  return NN_OK;
}

static nn_status verifySlots(const ModelTables &model, uint32_t step,
                             const uint32_t *slots, uint32_t count) {
  if (count && !slots)
    return fail(NN_BAD_MODEL, "step %u has a null list", step);
  for (uint32_t slot : std::span(slots, count))
    if (slot >= model.slots.size())
      return fail(NN_BAD_MODEL, "step %u names slot %u of %zu", step, slot,
                  model.slots.size());
  return NN_OK;
}

/// Whether its lists and blocks are as its kind needs.
static bool fitsKind(const ModelTables &model, const Step &step) {
  if (step.kind == NN_STEP_REGION)
    return step.block_count == 0;
  bool isLoop = step.kind == NN_STEP_LOOP;
  auto isCondition = [&](uint32_t slot) {
    return model.slots[slot].bytes == 1;
  };
  for (const nn_block &block : step.blockList)
    if (step.input_count != 1 + block.argument_count ||
        block.yield_count != isLoop + step.output_count ||
        block.argument_count > (isLoop ? step.output_count : 0) ||
        !isCondition(step.inputs[0]) ||
        (isLoop && !isCondition(block.yields[0])))
      return false;
  if (step.kind > NN_STEP_LOOP || step.isForDevice() ||
      step.block_count != (isLoop ? 1 : 2))
    return false;
  return !isLoop ||
         std::ranges::equal(
             step.outputSlots().subspan(step.input_count - 1),
             model.findEmptyStacks(step), [&](uint32_t stack, uint32_t empty) {
               return model.slots[stack].rank > 0 &&
                      model.slots[stack].rank == model.slots[empty].rank;
             });
}

static nn_status verifyStep(const ModelTables &model, uint32_t index) {
  const Step &step = model.steps[index];
  if (step.isForDevice() && uint32_t(step.device) >= model.devices.size())
    return fail(NN_BAD_MODEL, "step %u names device %d of %zu", index,
                step.device, model.devices.size());
  if (!hasTexts(step.ops, step.op_count))
    return fail(NN_BAD_MODEL, "step %u has a null list", index);
  NN_TRY(verifySlots(model, index, step.inputs, step.input_count));
  NN_TRY(verifySlots(model, index, step.outputs, step.output_count));
  for (const nn_block &block : step.blockList) {
    NN_TRY(verifySlots(model, index, block.arguments, block.argument_count));
    NN_TRY(verifySlots(model, index, block.yields, block.yield_count));
  }
  if (!fitsKind(model, step))
    return fail(NN_BAD_MODEL, "step %u does not fit its kind, %u", index,
                step.kind);
  for (const Payload &payload : step.payloadList) {
    if (payload.bytes && !payload.data)
      return fail(NN_BAD_MODEL, "step %u has a null payload", index);
    NN_TRY(verifyConstants(model, payload.constantList));
  }
  return NN_OK;
}

static nn_status verifyRegion(const ModelTables &model, const Region &region,
                              uint32_t index) {
  const Step &step = model.steps[index];
  if (step.kind != NN_STEP_REGION)
    return NN_OK;
  if (!region.run && !step.isForDevice())
    return fail(NN_BAD_MODEL, "CPU step %u has no code", index);
  for (uint32_t slot : step.outputSlots())
    if (model.slots[slot].bytes == NN_DYNAMIC && !region.infer_shapes)
      return fail(NN_BAD_MODEL, "step %u has no shape function for '%s'", index,
                  model.slots[slot].name);
  return verifyConstants(model, region.constantList);
}

/// The entries share out the ports, and their plans the steps, in order.
static nn_status verifyEntries(const ModelTables &model) {
  const nn_model &header = model.header;
  uint64_t input = 0, output = header.input_count, step = 0;
  bool isSound = header.entry < model.entries.size();
  for (const Entry &entry : model.entries) {
    isSound &= entry.name && entry.model && entry.first_input == input &&
               entry.first_output == output && entry.first_step == step;
    input += entry.input_count;
    output += entry.output_count;
    for (const Plan &plan : entry.planList) {
      isSound &= plan.first_step == step;
      step += plan.step_count;
    }
    isSound &= entry.plan_count <= NN_MAX_PLANS &&
               step - entry.first_step == entry.step_count;
  }
  if (isSound && input == header.input_count && output == model.portCount() &&
      step == header.step_count)
    return NN_OK;
  return fail(NN_BAD_MODEL, "its entries do not fit its ports and steps");
}

nn_status verifyModel(const ModelTables &model) {
  const nn_model &header = model.header;
  if (uint64_t(header.input_count) + header.output_count > header.slot_count)
    return fail(NN_BAD_MODEL, "it has %u inputs and %u outputs in %u slots",
                header.input_count, header.output_count, header.slot_count);
  NN_TRY(verifyEntries(model));
  for (uint32_t i = 0; i < header.slot_count; ++i) {
    NN_TRY(verifyType(model.slots[i]));
    NN_TRY(verifyPlace(model, i));
  }
  for (uint32_t i = 0; i < header.state_count; ++i)
    if (std::ranges::none_of(model.slots, [&](const Slot &slot) {
          return slot.isState() && slot.index == i;
        }))
      return fail(NN_BAD_MODEL, "state %u has no slot", i);
  for (const nn_device &device : model.devices)
    if (!device.name || !device.driver_name ||
        !hasTexts(device.options, size_t(2) * device.option_count))
      return fail(NN_BAD_MODEL, "a device has a null name or option");
  for (uint32_t i = 0; i < header.step_count; ++i)
    NN_TRY(verifyStep(model, i));
  if (model.variants.empty())
    return fail(NN_BAD_MODEL, "it has no CPU variant");
  for (const CpuVariant &variant : model.variants) {
    if (!variant.name)
      return fail(NN_BAD_MODEL, "a CPU variant has no name");
    for (uint32_t i = 0; i < header.step_count; ++i)
      NN_TRY(verifyRegion(model, variant.regionList[i], i));
  }
  for (const Entry &entry : model.entries)
    for (const Plan &plan : entry.planList)
      NN_TRY(verifyPlan(model, entry, plan));
  return NN_OK;
}

} // namespace nn::runtime
