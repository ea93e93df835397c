#include "ModelTables.h"

#include "Runtime/Platform/CpuFeatures.h"
#include "Runtime/Support/Error.h"
#include "Shape.h"

namespace nn::runtime {

/// Fills the ABI struct at the base of each element of `result`.
template <typename Struct, typename Element>
static nn_status readArray(const char *what, const Struct *first,
                           uint32_t count, std::vector<Element> &result) {
  if (count == 0)
    return NN_OK;
  if (!first)
    return fail(NN_BAD_MODEL, "its table of %u %s is null", count, what);
  size_t stride = first->struct_size;
  if (stride == 0 || stride % alignof(Struct) != 0)
    return fail(NN_BAD_MODEL, "its %s have a struct_size of %zu", what, stride);
  result = std::vector<Element>(count);
  const char *bytes = reinterpret_cast<const char *>(first);
  for (uint32_t i = 0; i < count; ++i)
    std::memcpy(static_cast<Struct *>(&result[i]), bytes + i * stride,
                std::min(stride, sizeof(Struct)));
  return NN_OK;
}

template <typename Owner>
static nn_status readConstants(std::vector<Owner> &owners) {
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
    slot.bytes = byteSize(slot.dtype, declaredShape(slot));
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
  if (header.architecture != hostArchitecture)
    return fail(NN_UNSUPPORTED_CPU,
                "model '%s' is for %s, but this is %s: compile it with another "
                "--target",
                header.name, architectureName(header.architecture),
                architectureName(hostArchitecture));
  if (readTables(*this) != NN_OK || verifyModel(*this) != NN_OK)
    return fail(NN_BAD_MODEL, "model '%s' is damaged: %s", header.name,
                nn_last_error());
  return NN_OK;
}

} // namespace nn::runtime
