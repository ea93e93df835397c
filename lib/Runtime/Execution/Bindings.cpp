#include "Bindings.h"

#include "nn/Runtime/Model/DataType.h"

namespace nn::runtime {

static const char *roleOf(const Slot &slot) {
  return slot.kind == NN_SLOT_INPUT ? "input" : "output";
}

static bool overlap(std::span<std::byte> left, std::span<std::byte> right) {
  auto leftBegin = uintptr_t(left.data()), rightBegin = uintptr_t(right.data());
  return !left.empty() && !right.empty() &&
         (leftBegin < rightBegin ? rightBegin - leftBegin < left.size()
                                 : leftBegin - rightBegin < right.size());
}

nn_status Bindings::nameArgument(uint32_t slot, nn_status status) const {
  if (status == NN_OK)
    return NN_OK;
  const Slot &declared = model.slots[slot];
  return fail(status, "%s %u ('%s') %s", roleOf(declared), declared.index,
              declared.name, nn_last_error());
}

nn_status Bindings::setInput(uint32_t index, const void *data, size_t bytes) {
  NN_TRY(tensors.entry->findInput(index));
  return nameArgument(index, bind(index, const_cast<void *>(data), bytes));
}

nn_status Bindings::setOutput(uint32_t index, void *data, size_t bytes) {
  NN_TRY(tensors.entry->findOutput(index));
  return nameArgument(index, bind(index, data, bytes));
}

nn_status Bindings::setInputShape(uint32_t index, Shape shape) {
  NN_TRY(tensors.entry->findInput(index));
  const Slot &slot = model.slots[index];
  if (!refines(shape, declaredShape(slot)) ||
      byteSize(slot.dtype, shape) == NN_DYNAMIC)
    return nameArgument(index,
                        fail(NN_INVALID_ARGUMENT, "is %s, and cannot be %s",
                             ShapeText(declaredShape(slot)).get(),
                             ShapeText(shape).get()));
  if (!isStatic(declaredShape(slot)) &&
      std::ranges::max(shape) > NN_MAX_DIMENSION)
    return nameArgument(index, fail(NN_INVALID_ARGUMENT,
                                    "cannot be %s: no size may be above %d",
                                    ShapeText(shape).get(), NN_MAX_DIMENSION));
  tensors.setShape(index, shape);
  checked = nullptr;
  return NN_OK;
}

nn_status Bindings::bind(uint32_t slot, void *data, size_t bytes) {
  const Slot &declared = model.slots[slot];
  if (declared.bytes != NN_DYNAMIC)
    NN_TRY(checkSize(slot, bytes));
  if (bytes > 0 && !data)
    return fail(NN_INVALID_ARGUMENT, "was given a null buffer");
  size_t alignment = findDataType(declared.dtype).scalarBytes();
  if (bytes > 0 && uintptr_t(data) % alignment != 0)
    return fail(NN_INVALID_ARGUMENT,
                "needs a buffer aligned to %zu bytes, which %p is not",
                alignment, data);
  tensors.bind(slot, data, bytes);
  checked = nullptr;
  return NN_OK;
}

nn_status Bindings::checkSize(uint32_t slot, size_t bytes) const {
  if (bytes == uint64_t(tensors.bytes(slot)))
    return NN_OK;
  return fail(NN_INVALID_ARGUMENT,
              "is %s%s, which is %" PRId64 " bytes, but its buffer has %zu",
              nn_dtype_name(model.slots[slot].dtype),
              ShapeText(tensors.shape(slot)).get(), tensors.bytes(slot), bytes);
}

nn_status Bindings::checkBound(uint32_t slot) const {
  const Slot &declared = model.slots[slot];
  std::span<std::byte> buffer = tensors.boundBuffer(slot);
  if (!buffer.data())
    return fail(NN_INVALID_ARGUMENT, "has no buffer: call nn_execution_set_%s",
                roleOf(declared));
  if (declared.kind == NN_SLOT_OUTPUT)
    return checkNoOverlap(slot);
  if (tensors.bytes(slot) == NN_DYNAMIC)
    return fail(NN_INVALID_ARGUMENT,
                "has the dynamic shape %s: call nn_execution_set_input_shape",
                ShapeText(declaredShape(declared)).get());
  return checkSize(slot, buffer.size());
}

/// The slots before an output are the inputs and the earlier outputs.
nn_status Bindings::checkNoOverlap(uint32_t slot) const {
  for (uint32_t other = 0; other < slot; ++other)
    if (model.slots[other].entry == model.slots[slot].entry &&
        overlap(tensors.boundBuffer(slot), tensors.boundBuffer(other)))
      return fail(NN_INVALID_ARGUMENT,
                  "overlaps %s %u ('%s'): give it a buffer of its own",
                  roleOf(model.slots[other]), model.slots[other].index,
                  model.slots[other].name);
  return NN_OK;
}

nn_status Bindings::checkComplete() {
  if (checked == tensors.entry)
    return NN_OK;
  for (uint32_t slot = 0; slot < model.portCount(); ++slot)
    if (&model.entries[model.slots[slot].entry] == tensors.entry)
      NN_TRY(nameArgument(slot, checkBound(slot)));
  checked = tensors.entry;
  return NN_OK;
}

} // namespace nn::runtime
