// Saved state, in 64-bit little-endian words:
//
//   "NNSTATE1", and a hash of the states' names, types and ranks
//   for each state: 0 if it has its initial value; or else 1, its dims and its
//   elements, with no padding

#include "Handles.h"
#include "Runtime/Model/Hash.h"

using namespace nn::runtime;
using State = States::State;

constexpr uint64_t stateMagic = 0x3145544154534e4e;

static uint64_t fingerprint(const States &states) {
  uint64_t hash = 0;
  for (const State &state : states.all) {
    const Slot &slot = *state.declared;
    uint32_t type[] = {slot.dtype, slot.rank, state.grows()};
    hash = hashBytes(slot.name, std::strlen(slot.name),
                     hashBytes(type, sizeof type, hash));
  }
  return hash;
}

static int64_t longestLength(const States &states) {
  int64_t length = 0;
  for (const State &state : states.all)
    if (state.isSet && state.grows())
      length = std::max(length, state.dims[0]);
  return length;
}

/// A state whose next value follows from its last, and replaces it. Or null.
static const Slot *findRecurrentState(const ModelTables &model) {
  for (const Entry &entry : model.entries)
    for (uint32_t out : entry.stateSlots)
      for (uint32_t in : entry.stateSlots)
        if (const Slot &next = model.slots[out];
            in != out && next.kind == NN_SLOT_STATE_OUT &&
            !(next.flags & NN_SLOT_APPENDS) &&
            next.index == model.slots[in].index)
          return &model.slots[in];
  return nullptr;
}

namespace {
/// A state's value, wherever it lies.
struct StateValue {
  bool isSet = false;
  Array<int64_t> dims;
  const void *data = nullptr;
};
} // namespace

static nn_status assign(States &states, std::span<const StateValue> values) {
  for (size_t i = 0; i < values.size(); ++i)
    if (values[i].isSet)
      NN_TRY(states.all[i].reserve(
          byteSize(states.all[i].declared->dtype, values[i].dims),
          values[i].dims));
  for (size_t i = 0; i < values.size(); ++i) {
    State &state = states.all[i];
    state.isSet = values[i].isSet;
    state.revision.advance(0);
    if (!state.isSet)
      continue;
    std::ranges::copy(values[i].dims, state.dims.begin());
    copyBytes(state.memory.data(), values[i].data, state.bytes());
  }
  return NN_OK;
}

/// Calls `write` with each piece in turn.
static void serialize(const States &states, auto write) {
  uint64_t header[] = {stateMagic, fingerprint(states)};
  write(header, sizeof header);
  for (const State &state : states.all) {
    uint64_t isSet = state.isSet;
    write(&isSet, sizeof isSet);
    if (!isSet)
      continue;
    write(state.dims.data(), Shape(state.dims).size_bytes());
    write(state.memory.data(), state.bytes());
  }
}

static nn_status parse(const States &states, std::span<const std::byte> rest,
                       Array<StateValue> &values) {
  auto skip = [&](uint64_t bytes) -> const void * {
    return bytes > rest.size()
               ? nullptr
               : std::exchange(rest, rest.subspan(bytes)).data();
  };
  auto read = [&](void *target, uint64_t bytes) {
    const void *source = skip(bytes);
    copyBytes(target, source, source ? bytes : 0);
    return source != nullptr;
  };
  auto damaged = [] {
    return fail(NN_INVALID_ARGUMENT, "the saved state is damaged or cut short");
  };
  uint64_t header[2] = {};
  if (!read(header, sizeof header) || header[0] != stateMagic)
    return fail(NN_INVALID_ARGUMENT,
                "these bytes are not from nn_execution_save_state");
  if (header[1] != fingerprint(states))
    return fail(NN_INVALID_ARGUMENT,
                "the state was saved by a model with other states");
  NN_TRY(values.create(states.all.size()));
  for (size_t i = 0; i < values.size(); ++i) {
    const State &state = states.all[i];
    StateValue &value = values[i];
    uint64_t isSet = 0;
    if (!read(&isSet, sizeof isSet) || isSet > 1)
      return damaged();
    value.isSet = isSet;
    if (!isSet)
      continue;
    NN_TRY(value.dims.create(state.dims.size()));
    if (!read(value.dims.data(), Shape(value.dims).size_bytes()) ||
        std::ranges::any_of(
            value.dims, [](int64_t size) { return size > NN_MAX_DIMENSION; }))
      return damaged();
    value.data = skip(byteSize(state.declared->dtype, value.dims));
    if (!value.data)
      return damaged();
  }
  return rest.empty() ? NN_OK : damaged();
}

nn_status nn_execution_reset_state(nn_execution *execution) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->states.reset();
    return NN_OK;
  });
}

nn_status nn_execution_state_length(const nn_execution *execution,
                                    int64_t *length) {
  NN_REQUIRE(execution);
  NN_REQUIRE(length);
  return exclusively(execution, [&] {
    *length = longestLength(execution->states);
    return NN_OK;
  });
}

nn_status nn_execution_truncate_state(nn_execution *execution, int64_t length) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    int64_t held = longestLength(execution->states);
    if (length < 0 || length > held)
      return fail(NN_INVALID_ARGUMENT,
                  "the state has the length %" PRId64
                  ", and cannot be cut to %" PRId64,
                  held, length);
    if (const Slot *slot = findRecurrentState(execution->model))
      return fail(NN_INVALID_ARGUMENT,
                  "each run replaces state '%s', so it cannot be cut back: "
                  "save and restore it",
                  slot->name);
    for (State &state : execution->states.all) {
      if (!state.grows())
        continue;
      state.dims[0] = std::min(state.dims[0], length);
      state.isSet &= length > 0;
      state.revision.advance(state.bytes());
    }
    return NN_OK;
  });
}

nn_status nn_execution_save_state(const nn_execution *execution, void *data,
                                  size_t capacity, size_t *bytes) {
  NN_REQUIRE(execution);
  NN_REQUIRE(bytes);
  if (capacity > 0)
    NN_REQUIRE(data);
  return exclusively(execution, [&] {
    *bytes = 0;
    serialize(execution->states,
              [&](const void *, uint64_t size) { *bytes += size; });
    if (*bytes > capacity)
      return fail(NN_OUTPUT_TOO_SMALL,
                  "the state needs %zu bytes, but the buffer has %zu", *bytes,
                  capacity);
    auto *next = static_cast<std::byte *>(data);
    serialize(execution->states, [&](const void *piece, uint64_t size) {
      copyBytes(std::exchange(next, next + size), piece, size);
    });
    return NN_OK;
  });
}

nn_status nn_execution_restore_state(nn_execution *execution, const void *data,
                                     size_t bytes) {
  NN_REQUIRE(execution);
  NN_REQUIRE(data);
  return exclusively(execution, [&] {
    Array<StateValue> values;
    NN_TRY(parse(execution->states,
                 {static_cast<const std::byte *>(data), bytes}, values));
    return assign(execution->states, values);
  });
}

nn_status nn_execution_copy_state(nn_execution *execution,
                                  const nn_execution *source) {
  NN_REQUIRE(execution);
  NN_REQUIRE(source);
  if (execution == source)
    return NN_OK;
  return exclusively(execution, [&] {
    return exclusively(source, [&] {
      if (fingerprint(execution->states) != fingerprint(source->states))
        return fail(NN_INVALID_ARGUMENT, "the source's model has other states");
      Array<StateValue> values;
      NN_TRY(values.create(source->states.all.size()));
      for (size_t i = 0; i < values.size(); ++i) {
        const State &state = source->states.all[i];
        values[i].isSet = state.isSet;
        values[i].data = state.memory.data();
        for (int64_t size : state.dims)
          NN_TRY(values[i].dims.append(size));
      }
      return assign(execution->states, values);
    });
  });
}
