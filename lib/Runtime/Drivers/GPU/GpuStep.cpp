#include "GpuStep.h"

#include "Runtime/Support/Error.h"

#include <algorithm>
#include <utility>

namespace nn::runtime {

GpuStep::~GpuStep() {
  code.reset();
  for (void *memory : memories)
    device.release(memory);
  for (Buffer &buffer : working)
    if (buffer.memory)
      device.release(buffer.memory);
}

nn_status GpuStep::prepare(const nn_driver_payload &payload,
                           std::string_view cached) {
  NN_TRY(program.read(payload));
  for (const nn_gpu_argument &argument : program.arguments) {
    if (argument.space == NN_GPU_WORKING && argument.index >= working.size())
      working.resize(argument.index + 1);
    // Size 0 says nothing, and only a number is known before a run.
    if (const nn_gpu_size &bytes = program.sizes[argument.bytes];
        bytes.kind == NN_GPU_NUMBER)
      NN_TRY(device.checkArgument(bytes.a));
  }
  sizes.resize(program.sizes.size());
  table.resize(program.table.size());
  call.arguments.resize(program.arguments.size());
  call.groups.resize(program.launches.size());
  call.isDynamic = !table.empty();
  NN_TRY(device.load(program, cached, code));
  return place(payload);
}

// In as few buffers as the device allows, since it may have only so many.
nn_status GpuStep::place(const nn_driver_payload &payload) {
  std::vector<uint64_t> lengths;
  lengths.reserve(payload.constant_count + 2);
  for (uint32_t i = 0; i < payload.constant_count; ++i)
    lengths.push_back(payload.constants[i].bytes);
  lengths.push_back(payload.scratch_bytes);
  lengths.push_back(table.size() * sizeof(int32_t));

  while (places.size() < lengths.size()) {
    size_t first = places.size();
    uint64_t end = 0;
    for (uint64_t bytes : std::span(lengths).subspan(first)) {
      uint64_t offset = (end + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
      if (end > 0 && offset + bytes > device.getMostBytes())
        break;
      places.push_back({nullptr, offset});
      end = offset + bytes;
    }
    void *memory = nullptr;
    NN_TRY(device.allocate(end, memory));
    memories.push_back(memory);
    for (GpuAddress &address : std::span(places).subspan(first))
      address.memory = memory;
  }
  for (uint32_t i = 0; i < payload.constant_count; ++i)
    if (lengths[i] > 0)
      NN_TRY(device.upload(places[i], payload.constants[i].data, lengths[i]));
  return NN_OK;
}

static nn_status failForSize() {
  return fail(NN_DEVICE_FAILED, "a size is outside what GPU kernels take");
}

nn_status GpuStep::evaluate(const nn_gpu_size &size,
                            const nn_driver_tensor *inputs, int64_t &value) {
  auto read = [&](auto element) {
    if (size.b + uint64_t(sizeof element) > inputs[size.a].bytes)
      return failForSize();
    NN_TRY(device.download({inputs[size.a].memory, uint64_t(size.b)}, &element,
                           sizeof element));
    value = element;
    return NN_OK;
  };
  bool isOfSizes = size.kind >= NN_GPU_ADD;
  int64_t a = isOfSizes ? sizes[size.a] : size.a,
          b = isOfSizes ? sizes[size.b] : size.b;
  switch (size.kind) {
  case NN_GPU_AXIS:
    if (b >= inputs[a].rank)
      return failForSize();
    value = inputs[a].dims[b];
    return NN_OK;
  case NN_GPU_INT32:
    return read(int32_t());
  case NN_GPU_INT64:
    return read(int64_t());
  case NN_GPU_ADD:
    return __builtin_add_overflow(a, b, &value) ? failForSize() : NN_OK;
  case NN_GPU_MULTIPLY:
    return __builtin_mul_overflow(a, b, &value) ? failForSize() : NN_OK;
  case NN_GPU_DIVIDE:
    if (a == INT64_MIN)
      return failForSize();
    value = b == 0 ? a : a / b - (a % b != 0 && (a < 0) != (b < 0));
    return NN_OK;
  default:
    value = size.kind == NN_GPU_MIN                   ? std::min(a, b)
            : size.kind == NN_GPU_MAX                 ? std::max(a, b)
            : size.kind == NN_GPU_BROADCAST && a == 1 ? b
                                                      : a;
    return NN_OK;
  }
}

nn_status GpuStep::evaluateSizes(const nn_driver_tensor *inputs) {
  for (size_t i = 1; i < sizes.size(); ++i)
    NN_TRY(evaluate(program.sizes[i], inputs, sizes[i]));
  if (int64_t most = sizes[program.header.most_elements];
      most > NN_GPU_MAX_ELEMENTS)
    return fail(NN_DEVICE_FAILED,
                "a tensor has %" PRId64 " elements, and GPU kernels take 2^28",
                most);
  for (size_t i = 0; i < call.groups.size(); ++i) {
    const nn_gpu_launch &launch = program.launches[i];
    if (__builtin_add_overflow(sizes[launch.more_groups], launch.groups,
                               &call.groups[i]))
      return failForSize();
  }
  return NN_OK;
}

nn_status GpuStep::sendTable() {
  for (size_t i = 0; i < table.size(); ++i) {
    int64_t value = sizes[program.table[i].size];
    if (!std::in_range<int32_t>(value))
      return failForSize();
    isTableSent &= std::exchange(table[i], int32_t(value)) == value;
  }
  if (!isTableSent && !table.empty())
    NN_TRY(device.upload(places.back(), table.data(),
                         table.size() * sizeof(int32_t)));
  isTableSent = true;
  return NN_OK;
}

// By half at least, so that a size that creeps up seldom allocates.
nn_status GpuStep::grow(Buffer &buffer) {
  uint64_t needed = std::exchange(buffer.needed, 0);
  if (buffer.memory && needed <= buffer.capacity)
    return NN_OK;
  uint64_t capacity = std::max(
      needed, std::min(buffer.capacity / 2 * 3, device.getMostBytes()));
  if (buffer.memory)
    device.release(buffer.memory);
  buffer = {};
  void *memory = nullptr;
  NN_TRY(device.allocate(capacity, memory));
  buffer = {memory, capacity};
  return NN_OK;
}

nn_status GpuStep::bindArguments(const nn_driver_tensor *inputs,
                                 const nn_driver_tensor *outputs) {
  // An empty tensor may be said to begin anywhere.
  auto getOffset = [&](const nn_gpu_argument &argument) {
    return argument.bytes != 0 && sizes[argument.bytes] == 0
               ? 0
               : argument.offset + sizes[argument.more_offset];
  };
  for (const nn_gpu_argument &argument : program.arguments) {
    NN_TRY(device.checkArgument(sizes[argument.bytes]));
    if (argument.space == NN_GPU_WORKING)
      working[argument.index].needed =
          std::max(working[argument.index].needed,
                   getOffset(argument) + sizes[argument.bytes]);
  }
  for (Buffer &buffer : working)
    NN_TRY(grow(buffer));

  auto getBase = [&](const nn_gpu_argument &argument) -> GpuAddress {
    switch (argument.space) {
    case NN_GPU_INPUT:
      return {inputs[argument.index].memory, 0};
    case NN_GPU_OUTPUT:
      return {outputs[argument.index].memory, 0};
    case NN_GPU_WORKING:
      return {working[argument.index].memory, 0};
    case NN_GPU_CONSTANT:
      return places[argument.index];
    default:
      return places.end()[argument.space == NN_GPU_SCRATCH ? -2 : -1];
    }
  };
  GpuAddress *address = call.arguments.data();
  for (const nn_gpu_argument &argument : program.arguments) {
    *address = getBase(argument);
    (address++)->offset += getOffset(argument);
  }
  return NN_OK;
}

nn_status GpuStep::run(const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  NN_TRY(evaluateSizes(inputs));
  NN_TRY(sendTable());
  NN_TRY(bindArguments(inputs, outputs));
  return code->run(program, call);
}

} // namespace nn::runtime
