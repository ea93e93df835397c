#include "ModelTables.h"

#include "Runtime/Platform/CpuFeatures.h"
#include "Runtime/Support/Error.h"
#include "Shape.h"

namespace nn::runtime {

/// Copies a table into the bases of `count` elements, which are `size` apart.
static nn_status copyTable(const char *what, const void *first,
                           size_t structSize, size_t alignment, void *elements,
                           size_t size, uint32_t count) {
  if (count > 0 && !first)
    return fail(NN_BAD_MODEL, "its table of %u %s is null", count, what);
  for (uint32_t i = 0; i < count; ++i) {
    size_t stride = *static_cast<const uint32_t *>(first);
    if (stride == 0 || stride % alignment != 0)
      return fail(NN_BAD_MODEL, "its %s have a struct_size of %zu", what,
                  stride);
    std::memcpy(static_cast<char *>(elements) + i * size,
                static_cast<const char *>(first) + i * stride,
                std::min(stride, structSize));
  }
  return NN_OK;
}

/// Fills the ABI struct at the base of each element of `result`.
template <typename Struct, typename Element>
static nn_status readArray(const char *what, const Struct *first,
                           uint32_t count, Array<Element> &result) {
  NN_TRY(result.create(first ? count : 0));
  return copyTable(what, first, sizeof(Struct), alignof(Struct),
                   static_cast<Struct *>(result.data()), sizeof(Element),
                   count);
}

template <typename Owner>
static nn_status readConstants(Array<Owner> &owners) {
  for (Owner &owner : owners)
    NN_TRY(readArray("constants", owner.constants, owner.constant_count,
                     owner.constantList));
  return NN_OK;
}

static nn_status readSlots(ModelTables &model) {
  NN_TRY(readArray("slots", model.header.slots, model.header.slot_count,
                   model.slots));
  for (Slot &slot : model.slots) {
    if (!slot.name)
      slot.name = "";
    if (!slot.signature_name)
      slot.signature_name = "";
    if (slot.rank > 0 && !slot.dims)
      return fail(NN_BAD_MODEL, "tensor '%s' has no dims", slot.name);
    if (slot.initial_value)
      slot.initialValue = readStruct(slot.initial_value);
    NN_TRY(readArray("tied axes", slot.tied_axes, slot.tied_axis_count,
                     slot.tiedAxes));
    slot.bytes = byteSize(slot.dtype, declaredShape(slot));
  }
  return NN_OK;
}

static nn_status readEntries(ModelTables &model, const nn_model *source) {
  const nn_model &header = model.header;
  nn_entry whole{.struct_size = sizeof whole,
                 .first_input = 0,
                 .input_count = header.input_count,
                 .first_output = header.input_count,
                 .output_count = header.output_count,
                 .first_step = 0,
                 .step_count = header.step_count,
                 .name = "main",
                 .model = source,
                 .flags = 0,
                 .plan_count = 0,
                 .plans = nullptr};
  NN_TRY(readArray("entries", header.entry_count ? header.entries : &whole,
                   std::max(header.entry_count, uint32_t(1)), model.entries));
  for (Entry &entry : model.entries) {
    nn_block all{sizeof all, entry.first_step, entry.step_count, 0,
                 0,          nullptr,          nullptr};
    NN_TRY(readArray("plans", entry.plan_count ? entry.plans : &all,
                     std::max(entry.plan_count, uint32_t(1)), entry.planList));
  }
  for (uint32_t index = 0; const Slot &slot : model.slots) {
    if (slot.entry >= model.entries.size())
      return fail(NN_BAD_MODEL, "tensor '%s' is of no entry", slot.name);
    Entry &entry = model.entries[slot.entry];
    if (slot.isState())
      NN_TRY(entry.stateSlots.append(index));
    if (slot.kind == NN_SLOT_INPUT || slot.kind == NN_SLOT_STATE_IN)
      NN_TRY(entry.givenSlots.append(index));
    ++index;
  }
  return NN_OK;
}

static nn_status readTables(ModelTables &model) {
  const nn_model &header = model.header;
  NN_TRY(readSlots(model));
  NN_TRY(
      readArray("devices", header.devices, header.device_count, model.devices));
  NN_TRY(readArray("steps", header.steps, header.step_count, model.steps));
  for (Step &step : model.steps) {
    NN_TRY(readArray("payloads", step.payloads, step.payload_count,
                     step.payloadList));
    NN_TRY(readConstants(step.payloadList));
    NN_TRY(readArray("blocks", step.blocks, step.block_count, step.blockList));
  }
  NN_TRY(readArray("variants", header.variants, header.variant_count,
                   model.variants));
  for (CpuVariant &variant : model.variants) {
    NN_TRY(readArray("regions", variant.regions, header.step_count,
                     variant.regionList));
    NN_TRY(readConstants(variant.regionList));
  }
  return NN_OK;
}

static nn_status summarize(ModelTables &model, Plan &plan) {
  for (uint32_t index : plan.steps()) {
    const Step &step = model.steps[index];
    if (step.kind == NN_STEP_LOOP)
      for (Step &inner :
           std::span(model.steps).subspan(index + 1, step.innerStepCount()))
        inner.isInLoop = true;
    if (uint32_t device = step.device;
        step.isForDevice() && !std::ranges::count(plan.devices, device))
      NN_TRY(plan.devices.append(device));
    for (uint32_t slot : step.outputSlots())
      if (model.slots[slot].bytes == NN_DYNAMIC)
        NN_TRY(plan.computedDynamicSlots.append(slot));
  }
  return NN_OK;
}

static nn_status readAndVerify(ModelTables &model, const nn_model *source) {
  NN_TRY(readTables(model));
  NN_TRY(readEntries(model, source));
  // Firmware loads no files, and has little room.
  if constexpr (!isBareMetal)
    NN_TRY(verifyModel(model));
  return NN_OK;
}

nn_status ModelTables::load(const nn_model *model) {
  if (model->magic != NN_MODEL_MAGIC)
    return fail(NN_BAD_MODEL,
                "not a compiled model: its magic number is 0x%08x, not 0x%08x",
                model->magic, NN_MODEL_MAGIC);
  header = readStruct(model);
  if (!header.name)
    header.name = "";
  if (header.abi_version == 0 || header.abi_version > NN_ABI_VERSION)
    return fail(NN_BAD_MODEL,
                "model '%s' has ABI version %u, and this runtime takes 1 to "
                "%u: use a runtime as new as the compiler",
                header.name, header.abi_version, NN_ABI_VERSION);
  // A firmware's linker has refused any other.
  if (!isBareMetal && header.architecture != hostArchitecture)
    return fail(NN_UNSUPPORTED_CPU,
                "model '%s' is for %s, but this is %s: compile it with another "
                "--target",
                header.name, architectureName(header.architecture),
                architectureName(hostArchitecture));
  nn_status status = readAndVerify(*this, model);
  if (status == NN_BAD_MODEL)
    return fail(status, "model '%s' is damaged: %s", header.name,
                nn_last_error());
  NN_TRY(status);
  for (Entry &entry : entries)
    for (Plan &plan : entry.planList)
      NN_TRY(summarize(*this, plan));
  return NN_OK;
}

bool ModelTables::isUsedOnlyBy(int32_t device, uint32_t slot,
                               const Plan &plan) const {
  for (uint32_t index : plan.steps()) {
    const Step &step = steps[index];
    if (step.device != device && (std::ranges::count(step.inputSlots(), slot) ||
                                  std::ranges::count(step.outputSlots(), slot)))
      return false;
    for (const nn_block &block : step.blockList)
      if (std::count(block.yields, block.yields + block.yield_count, slot))
        return false;
  }
  return true;
}

std::span<const uint32_t> ModelTables::findEmptyStacks(const Step &loop) const {
  std::span stacks = loop.outputSlots().subspan(loop.input_count - 1);
  for (uint32_t stack : stacks)
    if (slots[stack].rank > 0 &&
        !isStatic(declaredShape(slots[stack]).subspan(1)))
      return loop.inputSlots().last(
          std::min<size_t>(stacks.size(), loop.input_count - 1));
  return stacks;
}

nn_status ModelTables::findEntry(const char *name, uint32_t &index) const {
  for (index = 0; index < entries.size(); ++index)
    if (std::strcmp(entries[index].name, name) == 0)
      return NN_OK;
  fail(NN_INVALID_ARGUMENT, "the model has no entry '%s'; it has", name);
  for (const Entry &entry : entries)
    fail(NN_INVALID_ARGUMENT, "%s '%s'", nn_last_error(), entry.name);
  return NN_INVALID_ARGUMENT;
}

nn_status Entry::find(const char *what, uint32_t first, uint32_t count,
                      uint32_t &index) {
  NN_TRY(checkIndex(what, index, count));
  index += first;
  return NN_OK;
}

} // namespace nn::runtime
