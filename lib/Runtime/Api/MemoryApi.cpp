// The C API for memory objects, and for the roles that decide where they live.

#include "DeviceHandles.h"
#include "Runtime/Platform/Mapping.h"
#include "nn/Runtime/Platform/FileDescriptor.h"

#include <cerrno>

using namespace nn::runtime;

struct nn_memory {
  std::shared_ptr<Memory> shared;
};

static nn_status findSlot(const Entry &entry, nn_direction direction,
                          uint32_t index, uint32_t &slot) {
  if (direction != NN_INPUT && direction != NN_OUTPUT)
    return fail(NN_INVALID_ARGUMENT, "%d is not a direction", direction);
  slot = index;
  return direction == NN_INPUT ? entry.findInput(slot) : entry.findOutput(slot);
}

/// Calls `body` with the port's slot and roles.
template <typename Body>
static nn_status withRoles(const nn_compilation *compilation,
                           nn_direction direction, uint32_t index, Body body) {
  return guarded([&] {
    NN_TRY(compilation->shared->checkFinished());
    const ModelTables &model = compilation->shared->model();
    uint32_t slot = 0;
    NN_TRY(findSlot(model.entry(), direction, index, slot));
    std::vector<nn_role> roles;
    for (uint32_t step : model.entry().planList.front().steps()) {
      for (nn_direction side : {NN_INPUT, NN_OUTPUT}) {
        auto slots = side == NN_INPUT ? model.steps[step].inputSlots()
                                      : model.steps[step].outputSlots();
        for (uint32_t position = 0; position < slots.size(); ++position)
          if (slots[position] == slot)
            roles.push_back({sizeof(nn_role), step - model.entry().first_step,
                             side, position});
      }
    }
    return body(model.slots[slot], roles);
  });
}

nn_status nn_compilation_describe_port(const nn_compilation *compilation,
                                       nn_direction direction, uint32_t index,
                                       nn_port_info *info) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(info);
  return withRoles(compilation, direction, index,
                   [&](const Slot &, const std::vector<nn_role> &roles) {
                     // Drivers get copies, so only CPU code has a preference,
                     // and any step may fall back to that.
                     return fillStruct(info,
                                       {sizeof *info, uint32_t(roles.size()),
                                        NN_ALIGNMENT, NN_ALIGNMENT});
                   });
}

nn_status nn_compilation_describe_role(const nn_compilation *compilation,
                                       nn_direction direction, uint32_t index,
                                       uint32_t role_index, nn_role *role) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(role);
  return withRoles(compilation, direction, index,
                   [&](const Slot &slot, const std::vector<nn_role> &roles) {
                     if (role_index >= roles.size())
                       return fail(NN_INVALID_ARGUMENT,
                                   "there is no role %u: '%s' has %zu",
                                   role_index, slot.name, roles.size());
                     return fillStruct(role, roles[role_index]);
                   });
}

nn_status nn_memory_on_device(const nn_compilation *compilation,
                              nn_direction direction, uint32_t index,
                              nn_memory **memory) {
  NN_REQUIRE(memory);
  *memory = nullptr;
  NN_REQUIRE(compilation);
  return withRoles(
      compilation, direction, index,
      [&](const Slot &slot, const std::vector<nn_role> &roles) {
        if (slot.bytes == NN_DYNAMIC)
          return fail(
              NN_INVALID_ARGUMENT,
              "'%s' has a dynamic shape, so it needs a buffer on the host",
              slot.name);
        auto created = std::make_shared<Memory>();
        auto buffer = std::make_shared<Buffer>(slot.bytes);
        created->host = {buffer->data(), buffer->size()};
        created->hostOwner = std::move(buffer);
        created->isOnHost = false;
        created->compilation =
            Shared<const Compilation>(&devicesOf(compilation));
        created->dtype = slot.dtype;
        const ModelTables &model = compilation->shared->model();
        uint32_t first = model.entry().first_step;
        auto onDevice = std::ranges::find_if(roles, [&](nn_role role) {
          return compilation->shared->usesDevice(first + role.step);
        });
        if (onDevice != roles.end())
          created->device = model.steps[first + onDevice->step].device;
        *memory = new nn_memory{std::move(created)};
        return NN_OK;
      });
}

nn_status nn_memory_from_descriptor(int descriptor, uint64_t offset,
                                    size_t bytes, int is_writable,
                                    nn_memory **memory) {
  NN_REQUIRE(memory);
  *memory = nullptr;
  std::optional<FileStatus> file = getFileStatus(descriptor);
  if (!file)
    return fail(NN_INVALID_ARGUMENT, "descriptor %d: %s", descriptor,
                std::strerror(errno));
  // Touching a page past a file's end would raise SIGBUS.
  uint64_t size = file->isRegular ? file->bytes : INT64_MAX;
  if (bytes == 0 || offset > size || bytes > size - offset)
    return fail(NN_INVALID_ARGUMENT,
                "cannot map %zu bytes at %" PRIu64 " of a file of %" PRIu64,
                bytes, offset, size);
  return guarded([&] {
    Mapping mapping = mapShared(descriptor, offset, bytes, is_writable);
    if (!mapping)
      return fail(NN_INVALID_ARGUMENT, "cannot map descriptor %d: %s",
                  descriptor, std::strerror(errno));
    auto created = std::make_shared<Memory>();
    created->host = {mapping.get(), bytes};
    created->hostOwner = std::move(mapping);
    created->isWritable = is_writable;
    *memory = new nn_memory{std::move(created)};
    return NN_OK;
  });
}

template <typename Body>
static nn_status accessWhole(Memory &memory, size_t bytes, Body body) {
  if (bytes != memory.host.size())
    return fail(NN_INVALID_ARGUMENT, "the memory has %zu bytes, not %zu",
                memory.host.size(), bytes);
  if (memory.isInUse.exchange(true))
    return fail(NN_INVALID_STATE, "the memory is in use");
  nn_status status = guarded(body);
  memory.isInUse = false;
  return status;
}

static nn_status checkWritable(const Memory &memory) {
  return memory.isWritable
             ? NN_OK
             : fail(NN_INVALID_ARGUMENT, "the memory is read-only");
}

nn_status nn_memory_read(nn_memory *memory, void *destination, size_t bytes) {
  NN_REQUIRE(memory);
  NN_REQUIRE(destination);
  return accessWhole(*memory->shared, bytes, [&] {
    NN_TRY(memory->shared->fetch());
    copyBytes(destination, memory->shared->host.data(), bytes);
    return NN_OK;
  });
}

nn_status nn_memory_write(nn_memory *memory, const void *source, size_t bytes) {
  NN_REQUIRE(memory);
  NN_REQUIRE(source);
  Memory &target = *memory->shared;
  NN_TRY(checkWritable(target));
  return accessWhole(target, bytes, [&] {
    copyBytes(target.host.data(), source, bytes);
    target.isOnHost = true;
    target.isOnDevice = false;
    return NN_OK;
  });
}

void *nn_memory_address(const nn_memory *memory) {
  return memory && !memory->shared->compilation ? memory->shared->host.data()
                                                : nullptr;
}

void nn_memory_free(nn_memory *memory) { delete memory; }

nn_status nn_execution_set_memory(nn_execution *execution,
                                  nn_direction direction, uint32_t index,
                                  nn_memory *memory, size_t offset,
                                  size_t bytes) {
  NN_REQUIRE(execution);
  NN_REQUIRE(memory);
  return exclusively(execution, [&] {
    const Memory &bound = *memory->shared;
    uint32_t slot = 0;
    NN_TRY(findSlot(execution->entry(), direction, index, slot));
    if (offset > bound.host.size() || bytes > bound.host.size() - offset)
      return fail(NN_INVALID_ARGUMENT,
                  "%zu bytes at %zu do not fit a memory of %zu", bytes, offset,
                  bound.host.size());
    const Slot &declared = execution->model.slots[slot];
    if (bound.compilation &&
        (bound.compilation.get() != execution->compilation.get() ||
         bound.dtype != declared.dtype || bytes != bound.host.size() ||
         declared.bytes == NN_DYNAMIC))
      return fail(NN_INVALID_ARGUMENT,
                  "device memory is bound whole, in its own compilation, to a "
                  "static tensor of its type");
    std::byte *data = bound.host.data() + offset;
    if (direction == NN_OUTPUT)
      NN_TRY(checkWritable(bound));
    NN_TRY(direction == NN_INPUT
               ? execution->bindings.setInput(index, data, bytes)
               : execution->bindings.setOutput(index, data, bytes));
    lanesOf(execution).memories()[slot] = memory->shared;
    return NN_OK;
  });
}
