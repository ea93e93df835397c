#include "States.h"

#include "Runtime/Support/Error.h"

namespace nn::runtime {

/// Memory that is never touched costs nothing, so a state that grows starts
/// with room for a long text, and seldom moves.
constexpr uint64_t firstPositions = 4096, mostFirstBytes = 32 << 20;

nn_status States::State::reserve(uint64_t needed, Shape shape) {
  if (memory.data() && needed <= memory.size())
    return NN_OK;
  if (grows()) {
    uint64_t position = byteSize(declared->dtype, shape.subspan(1));
    needed = std::max(2 * needed,
                      std::min(position, mostFirstBytes / firstPositions) *
                          firstPositions);
  }
  Buffer larger;
  NN_TRY(larger.allocate(needed));
  copyBytes(larger.data(), memory.data(),
            memory.data() ? std::min<uint64_t>(bytes(), memory.size()) : 0);
  memory = std::move(larger);
  return NN_OK;
}

nn_status States::allocate() {
  NN_TRY(all.create(model.header.state_count));
  NN_TRY(nextValues.create(all.empty() ? 0 : model.slots.size()));
  for (uint32_t index = 0; index < model.slots.size(); ++index) {
    const Slot &slot = model.slots[index];
    if (!slot.isState())
      continue;
    State &state = all[slot.index];
    if (!state.declared) {
      state.declared = &slot;
      NN_TRY(state.dims.create(slot.rank));
    }
    if (slot.bytes == NN_DYNAMIC)
      continue;
    NN_TRY(state.reserve(slot.bytes, declaredShape(slot)));
    if (slot.kind == NN_SLOT_STATE_OUT)
      NN_TRY(nextValues[index].allocate(slot.bytes));
  }
  return NN_OK;
}

nn_status States::start(const Slot &slot) {
  State &state = all[slot.index];
  for (uint32_t axis = 0; axis < slot.rank; ++axis)
    state.dims[axis] = std::max<int64_t>(slot.dims[axis], 0);
  for (const nn_tied_axis &tie : slot.tiedAxes)
    state.dims[tie.axis] = tensors.shape(tie.input_slot)[tie.input_axis];
  if (byteSize(slot.dtype, state.dims) == NN_DYNAMIC)
    return fail(NN_INVALID_ARGUMENT,
                "state '%s' would be %s, which no memory can hold", slot.name,
                ShapeText(state.dims).get());
  NN_TRY(state.reserve(state.bytes(), state.dims));
  state.revision.advance(0);
  if (slot.initial_value)
    copyBytes(state.memory.data(), model.address(slot.initialValue),
              slot.initialValue.bytes);
  else
    std::memset(state.memory.data(), 0, state.bytes());
  return NN_OK;
}

nn_status States::beginRun() {
  for (uint32_t index : tensors.entry->stateSlots) {
    const Slot &slot = model.slots[index];
    const State &state = all[slot.index];
    if (slot.kind == NN_SLOT_STATE_OUT) {
      tensors.place(index, nextValues[index].data(), nextValues[index].size());
      continue;
    }
    if (!state.isSet)
      NN_TRY(start(slot));
    if (!refines(state.dims, declaredShape(slot)))
      return fail(NN_INVALID_ARGUMENT,
                  "state '%s' is %s, but the entry takes %s", slot.name,
                  ShapeText(state.dims).get(),
                  ShapeText(declaredShape(slot)).get());
    tensors.revision(index) = state.revision;
    tensors.setShape(index, state.dims);
    tensors.place(index, state.memory.data(), state.bytes());
  }
  return NN_OK;
}

bool States::swapsWith(uint32_t slot) const {
  return nextValues[slot].data() &&
         !(model.slots[slot].flags & NN_SLOT_GROWS) &&
         nextValues[slot].size() == all[model.slots[slot].index].memory.size();
}

nn_status States::makeRoom(uint32_t slot) {
  const Slot &declared = model.slots[slot];
  State &state = all[declared.index];
  Shape fresh = tensors.shape(slot);
  bool appends = declared.flags & NN_SLOT_APPENDS;
  if (appends && (!refines(fresh.subspan(1), Shape(state.dims).subspan(1)) ||
                  state.dims[0] + fresh[0] > NN_MAX_DIMENSION))
    return fail(NN_INVALID_ARGUMENT, "state '%s' is %s, and cannot grow by %s",
                state.declared->name, ShapeText(state.dims).get(),
                ShapeText(fresh).get());
  return state.reserve(tensors.bytes(slot) + (appends ? state.bytes() : 0),
                       fresh);
}

void States::take(uint32_t slot) {
  State &state = all[model.slots[slot].index];
  bool appends = model.slots[slot].flags & NN_SLOT_APPENDS;
  if (swapsWith(slot))
    std::swap(state.memory, nextValues[slot]);
  else
    copyBytes(state.memory.data() + (appends ? state.bytes() : 0),
              tensors.data(slot), tensors.bytes(slot));
  if (appends) {
    state.dims[0] += tensors.shape(slot)[0];
  } else {
    std::ranges::copy(tensors.shape(slot), state.dims.begin());
    state.revision.advance(0);
  }
  state.isSet = true;
}

nn_status States::commit() {
  for (uint32_t slot : tensors.entry->stateSlots)
    if (model.slots[slot].kind == NN_SLOT_STATE_OUT)
      NN_TRY(makeRoom(slot));
  for (uint32_t slot : tensors.entry->stateSlots)
    if (model.slots[slot].kind == NN_SLOT_STATE_OUT)
      take(slot);
  return NN_OK;
}

void States::reset() {
  for (State &state : all)
    state.isSet = false;
}

} // namespace nn::runtime
