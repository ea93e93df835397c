#include "Memory.h"

#include "PreparedModel.h"

#include <algorithm>
#include <cstring>

using namespace nn::nnapi;

struct ANeuralNetworksMemoryDesc {
  std::vector<Port> roles;
  /// The roles' type, with all that is known of its sizes.
  Operand type;
  std::set<std::string> devices;
  bool hasChosenDevices = false;
  bool isFinished = false;
};
using Description = ANeuralNetworksMemoryDesc;

std::span<std::byte> Memory::getRange(size_t offset, size_t length) const {
  requireData(roles.empty(), "memory from a description serves only its roles");
  requireData(length > 0 && offset <= bytes.size() &&
                  length <= bytes.size() - offset,
              "a memory of ", bytes.size(), " bytes has no ", length,
              " bytes at ", offset);
  return bytes.subspan(offset, length);
}

int ANeuralNetworksMemory_createFromFd(size_t length, int protect,
                                       int descriptor, size_t offset,
                                       ANeuralNetworksMemory **memory) {
  return create(__func__, memory, [&] {
    auto shared = std::make_shared<Memory>();
    shared->isWritable = nn::runtime::allowsWriting(protect);
    nn_memory *mapping = nullptr;
    if (nn_memory_from_descriptor(descriptor, offset, length,
                                  shared->isWritable, &mapping) != NN_OK)
      fail(ANEURALNETWORKS_BAD_DATA, nn_last_error());
    shared->mapping.reset(mapping);
    shared->bytes = {static_cast<std::byte *>(nn_memory_address(mapping)),
                     length};
    return new ANeuralNetworksMemory{shared};
  });
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(
    const AHardwareBuffer *buffer, ANeuralNetworksMemory **memory) {
  return create(__func__, memory, [&]() -> ANeuralNetworksMemory * {
    requireGiven(buffer);
    fail(ANEURALNETWORKS_UNMAPPABLE,
         "only Android has hardware buffers; use createFromFd");
  });
}

// Any number of runs may read it at once, which the runtime's device memory
// does not allow. So it lies on the host, and drivers get copies.
int ANeuralNetworksMemory_createFromDesc(const Description *description,
                                         ANeuralNetworksMemory **memory) {
  return create(__func__, memory, [&] {
    requireGiven(description);
    requireState(description->isFinished, "the description is not finished");
    uint64_t bytes = description->type.getBytes();
    if (bytes == 0 || bytes > UINT32_MAX)
      fail(ANEURALNETWORKS_OP_FAILED, "cannot allocate a tensor of ",
           description->type.sizes, "; give its sizes with setDimensions");
    if (description->hasChosenDevices && description->devices.size() > 1)
      fail(ANEURALNETWORKS_OP_FAILED,
           "devices were chosen, and no one of them has all of the roles");
    auto shared = std::make_shared<Memory>();
    shared->storage.resize(bytes);
    shared->bytes = shared->storage;
    shared->roles = description->roles;
    shared->type = description->type;
    shared->isWritten = false;
    return new ANeuralNetworksMemory{shared};
  });
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *source,
                               const ANeuralNetworksMemory *destination) {
  return enter(__func__, [&] {
    requireGiven(source, destination);
    Memory &from = *source->shared, &to = *destination->shared;
    if (&from == &to)
      return;
    to.isWritten = to.roles.empty();
    requireData(from.isWritten, "nothing has been written to the source");
    requireData(to.isWritable, "the destination is read-only");
    requireData(from.bytes.size() == to.bytes.size(), "cannot copy ",
                from.bytes.size(), " bytes to a memory of ", to.bytes.size());
    requireData(from.roles.empty() || to.roles.empty() ||
                    (haveOneType(from.type, to.type) &&
                     from.type.sizes == to.type.sizes),
                "the memories hold tensors of different types or shapes");
    std::memmove(to.bytes.data(), from.bytes.data(), to.bytes.size());
    to.isWritten = true;
  });
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory) {
  delete memory;
}

int ANeuralNetworksMemoryDesc_create(Description **description) {
  return create(__func__, description, [] { return new Description; });
}

void ANeuralNetworksMemoryDesc_free(Description *description) {
  delete description;
}

static void requireOpen(const Description *description) {
  requireGiven(description);
  requireState(!description->isFinished, "the description is finished");
}

/// Gives the description this type, and what both know of its sizes.
static void refine(Description &description, Operand type, bool hasType) {
  std::optional<Sizes> sizes = mergeSizes(description.type.sizes, type.sizes);
  requireData(sizes.has_value(), "the dimensions ", type.sizes,
              " contradict the description's, ", description.type.sizes);
  requireData(!hasType || type.isTensor() || sizes->empty(),
              "a scalar cannot have dimensions ", *sizes);
  type.sizes = *sizes;
  description.type = std::move(type);
}

static void addRole(Description *description,
                    const ANeuralNetworksCompilation *compilation,
                    nn_direction direction, uint32_t index, float frequency) {
  requireGiven(compilation);
  requireOpen(description);
  requireData(compilation->prepared != nullptr,
              "the compilation is not finished, or is not valid");
  const PreparedModel &prepared = *compilation->prepared;
  const Operand &operand = prepared.getPort(direction, index);
  Port port{compilation->prepared, direction, index};
  requireData(std::ranges::count(description->roles, port) == 0,
              "the description has this role already");
  requireData(frequency > 0 && frequency <= 1, "the frequency is ", frequency,
              ", but must be above 0 and at most 1");
  requireData(description->roles.empty() ||
                  haveOneType(description->type, operand),
              "the roles differ in type or quantisation");
  refine(*description, operand, /*hasType=*/true);
  description->roles.push_back(port);
  description->devices.merge(prepared.findDevicesOf(direction, index));
  description->hasChosenDevices |= prepared.settings.hasChosenDevices;
}

int ANeuralNetworksMemoryDesc_addInputRole(
    Description *description, const ANeuralNetworksCompilation *compilation,
    uint32_t index, float frequency) {
  return enter(__func__, [&] {
    addRole(description, compilation, NN_INPUT, index, frequency);
  });
}

int ANeuralNetworksMemoryDesc_addOutputRole(
    Description *description, const ANeuralNetworksCompilation *compilation,
    uint32_t index, float frequency) {
  return enter(__func__, [&] {
    addRole(description, compilation, NN_OUTPUT, index, frequency);
  });
}

int ANeuralNetworksMemoryDesc_setDimensions(Description *description,
                                            uint32_t rank,
                                            const uint32_t *dimensions) {
  return enter(__func__, [&] {
    Sizes sizes = copyList(dimensions, rank);
    requireOpen(description);
    Operand type = description->type;
    type.sizes = sizes;
    refine(*description, type, !description->roles.empty());
  });
}

int ANeuralNetworksMemoryDesc_finish(Description *description) {
  return enter(__func__, [&] {
    requireOpen(description);
    requireData(!description->roles.empty(), "the description has no role");
    description->isFinished = true;
  });
}
