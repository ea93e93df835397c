#include "Tensors.h"

#include "Runtime/Support/Error.h"

namespace nn::runtime {

nn_status Tensors::allocate() {
  NN_TRY(arena.allocate(model.header.arena_bytes));
  NN_TRY(places.create(model.slots.size()));
  for (uint32_t i = 0; i < places.size(); ++i) {
    NN_TRY(places[i].dims.create(model.slots[i].rank));
    setShape(i, declaredShape(model.slots[i]));
  }

  NN_TRY(arguments.create(model.steps.size()));
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Step &step = model.steps[i];
    NN_TRY(arguments[i].create(size_t(step.input_count) + step.output_count));
    nn_tensor *argument = arguments[i].data();
    for (auto slots : {step.inputSlots(), step.outputSlots()}) {
      for (uint32_t slot : slots) {
        *argument = {sizeof(nn_tensor), model.slots[slot].rank,
                     places[slot].dims.data(), nullptr, 0};
        NN_TRY(places[slot].uses.append(argument++));
      }
    }
  }

  for (uint32_t i = 0; i < places.size(); ++i) {
    const Slot &slot = model.slots[i];
    if (slot.kind != NN_SLOT_TEMPORARY || slot.bytes == NN_DYNAMIC)
      continue;
    void *memory = slot.flags & NN_SLOT_OWN_MEMORY
                       ? places[i].dynamicMemory.resize(slot.bytes)
                       : arena.data() + slot.arena_offset;
    if (!memory)
      return lacksMemory(i);
    place(i, memory, slot.bytes);
  }
  return NN_OK;
}

void Tensors::place(uint32_t slot, void *data, uint64_t capacity) {
  places[slot].data = data;
  for (nn_tensor *use : places[slot].uses) {
    use->data = data;
    use->capacity = capacity;
  }
}

uint64_t Tensors::bytesOfStep(uint32_t step) const {
  uint64_t total = 0;
  for (auto slots :
       {model.steps[step].inputSlots(), model.steps[step].outputSlots()})
    for (uint32_t slot : slots)
      total += bytes(slot);
  return total;
}

void Tensors::setShape(uint32_t slot, Shape shape) {
  // The caller may hand back the dims that a query gave it.
  if (shape.data() != places[slot].dims.data())
    std::copy(shape.begin(), shape.end(), places[slot].dims.begin());
}

void Tensors::bind(uint32_t slot, void *data, uint64_t bytes) {
  // Regions take null data to mean an output that they must allocate.
  void *address = data ? data : arena.data();
  places[slot].bound = {static_cast<std::byte *>(address), size_t(bytes)};
  place(slot, address, bytes);
}

void Tensors::beginPlan(const Plan &chosen) {
  plan = &chosen;
  for (uint32_t slot : plan->computedDynamicSlots)
    setShape(slot, declaredShape(model.slots[slot]));
}

nn_status Tensors::badShape(uint32_t slot) const {
  const Slot &declared = model.slots[slot];
  auto isSize = [](int64_t size) { return size >= 0; };
  if (std::ranges::all_of(shape(slot), isSize) && bytes(slot) == NN_DYNAMIC)
    return fail(NN_INVALID_ARGUMENT,
                "'%s' would be %s, which no memory can hold", declared.name,
                ShapeText(shape(slot)).get());
  return fail(NN_FAILED, "'%s' was given the shape %s, which does not fit %s",
              declared.name, ShapeText(shape(slot)).get(),
              ShapeText(declaredShape(declared)).get());
}

nn_status Tensors::lacksMemory(uint32_t slot) const {
  return fail(NN_OUT_OF_MEMORY, "no memory for the %" PRId64 " bytes of '%s'",
              bytes(slot), model.slots[slot].name);
}

nn_status Tensors::placeSized(uint32_t slot) {
  Shape declared = declaredShape(model.slots[slot]);
  if (isStatic(declared)) {
    setShape(slot, declared);
    return NN_OK;
  }
  if (!isStatic(shape(slot))) {
    place(slot, nullptr, 0);
    return NN_OK;
  }
  int64_t needed = bytes(slot);
  if (needed == NN_DYNAMIC || !refines(shape(slot), declared))
    return badShape(slot);
  // A short buffer does not stop the run, so the caller learns every shape.
  // Its stand-in is made even while it is not needed, and left untouched, so
  // that a later and smaller run never allocates.
  void *memory = places[slot].dynamicMemory.resize(needed);
  std::span<std::byte> bound = places[slot].bound;
  if (bound.data() && uint64_t(needed) <= bound.size())
    memory = bound.data();
  if (!memory)
    return lacksMemory(slot);
  place(slot, memory, needed);
  return NN_OK;
}

nn_status Tensors::placeSizedOutputs(uint32_t step) {
  for (uint32_t slot : model.steps[step].outputSlots())
    NN_TRY(placeSized(slot));
  return NN_OK;
}

nn_status Tensors::assign(uint32_t slot, uint32_t source) {
  const Slot &declared = model.slots[slot];
  if (declared.dtype != model.slots[source].dtype ||
      !refines(shape(source), declaredShape(declared)))
    return fail(NN_INVALID_ARGUMENT,
                "the sizes do not fit: a branch or loop gives %s, where the "
                "model declares %s",
                ShapeText(shape(source)).get(),
                ShapeText(declaredShape(declared)).get());
  setShape(slot, shape(source));
  NN_TRY(placeSized(slot));
  copyBytes(data(slot), data(source), bytes(slot));
  return NN_OK;
}

nn_status Tensors::clearStack(uint32_t slot, uint32_t empty) {
  if (model.slots[slot].bytes == NN_DYNAMIC) {
    setShape(slot, shape(empty));
    places[slot].dims[0] = 0;
  }
  return placeSized(slot);
}

nn_status Tensors::push(uint32_t slot, uint32_t item, int64_t count) {
  if (!refines(shape(item), shape(slot).subspan(1)))
    return fail(NN_INVALID_ARGUMENT,
                "the sizes do not fit: a loop gives an item of %s for %s",
                ShapeText(shape(item)).get(), ShapeText(shape(slot)).get());
  if (model.slots[slot].bytes == NN_DYNAMIC) {
    places[slot].dims[0] = count + 1;
    void *memory = places[slot].dynamicMemory.reserve(bytes(slot));
    if (!memory)
      return lacksMemory(slot);
    place(slot, memory, bytes(slot));
  }
  if ((count + 1) * bytes(item) > bytes(slot))
    return fail(NN_INVALID_ARGUMENT,
                "the sizes do not fit: a loop gives more items than %s holds",
                ShapeText(shape(slot)).get());
  copyBytes(static_cast<std::byte *>(data(slot)) + count * bytes(item),
            data(item), bytes(item));
  return NN_OK;
}

nn_status Tensors::adoptOutputs(uint32_t step) {
  const nn_tensor *next = outputsOf(step);
  for (uint32_t slot : model.steps[step].outputSlots()) {
    nn_tensor output = *next++;
    if (places[slot].data)
      continue;
    int64_t needed = bytes(slot);
    if (needed == NN_DYNAMIC ||
        !refines(shape(slot), declaredShape(model.slots[slot])))
      return badShape(slot);
    if (needed > 0 && (!output.data || output.capacity < uint64_t(needed)))
      return fail(NN_FAILED, "'%s' was given too little memory",
                  model.slots[slot].name);
    place(slot, output.data ? output.data : arena.data(), output.capacity);
  }
  return NN_OK;
}

nn_status Tensors::deliverOutputs() {
  for (uint32_t slot : plan->computedDynamicSlots) {
    const Slot &declared = model.slots[slot];
    if (declared.kind != NN_SLOT_OUTPUT)
      continue;
    std::span<std::byte> bound = places[slot].bound;
    bool fits = uint64_t(bytes(slot)) <= bound.size();
    if (!fits && !holdsOutputs)
      return fail(NN_OUTPUT_TOO_SMALL,
                  "output %u ('%s') has the shape %s and needs %" PRId64
                  " bytes, but its buffer has %zu",
                  declared.index, declared.name, ShapeText(shape(slot)).get(),
                  bytes(slot), bound.size());
    if (fits && data(slot) != bound.data())
      copyBytes(bound.data(), data(slot), bytes(slot));
  }
  return NN_OK;
}

} // namespace nn::runtime
