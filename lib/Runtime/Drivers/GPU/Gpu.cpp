#include "Gpu.h"

#include "Runtime/Drivers/EntryPoint.h"

#include <charconv>
#include <utility>

namespace nn::runtime::gpu {
namespace {

/// A step on its device.
struct Prepared {
  explicit Prepared(Gpu &device) : device(device) {}
  ~Prepared() {
    code.reset();
    if (memory)
      device.release(memory);
  }

  /// Gives the scratch memory and the constants one buffer, and fills it.
  nn_status place(const nn_driver_payload &payload) {
    std::vector<uint64_t> offsets;
    uint64_t end = payload.scratch_bytes;
    for (uint32_t i = 0; i < payload.constant_count; ++i) {
      offsets.push_back((end + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT);
      end = offsets.back() + payload.constants[i].bytes;
    }
    NN_TRY(device.allocate(std::max<uint64_t>(end, 1), memory));
    for (uint32_t i = 0; i < payload.constant_count; ++i)
      if (const nn_driver_bytes &constant = payload.constants[i];
          constant.bytes)
        NN_TRY(
            device.upload({memory, offsets[i]}, constant.data, constant.bytes));
    for (const nn_gpu_argument &argument : program.arguments)
      addresses.push_back(
          {memory, argument.offset + (argument.space == NN_GPU_CONSTANT
                                          ? offsets[argument.index]
                                          : 0)});
    return NN_OK;
  }

  Gpu &device;
  GpuProgram program;
  std::unique_ptr<GpuCode> code;
  void *memory = nullptr;
  /// For each argument. Inputs and outputs get their memory in each run.
  std::vector<GpuAddress> addresses;
  /// Between the two calls that save it.
  std::string saved;
};

class DeviceLock {
public:
  explicit DeviceLock(void *handle)
      : device(*static_cast<Gpu *>(handle)), lock(device.queue),
        status(device.enter()) {}
  ~DeviceLock() {
    if (status == NN_OK)
      device.leave();
  }

  Gpu &device;
  std::lock_guard<std::mutex> lock;
  nn_status status;
};

} // namespace

template <typename Body>
static int32_t withDevice(nn_driver_call *call, void *handle, Body body) {
  return guardEntryPoint(call, [&] {
    DeviceLock locked(handle);
    if (locked.device.isLost)
      return fail(NN_DEVICE_LOST, "the device was lost");
    nn_status status =
        locked.status == NN_OK ? body(locked.device) : locked.status;
    locked.device.isLost = status == NN_DEVICE_LOST;
    return status;
  });
}

void describe(nn_driver_info *info, const char *name) {
  static const nn_driver_cache cache{sizeof cache, saveProgram, loadProgram};
  fillStruct(info, {sizeof *info, 0, name, "1", &cache});
}

static nn_status applyOption(const char *key, const char *text,
                             Gpu::Choice &choice) {
  std::string_view name = key, value = text;
  if (name == "software") {
    choice.countsSoftware = value == "true";
    return choice.countsSoftware || value == "false"
               ? NN_OK
               : fail(NN_INVALID_ARGUMENT,
                      "option 'software' must be true or false, not '%s'",
                      text);
  }
  if (name != "index")
    return fail(NN_INVALID_ARGUMENT,
                "a GPU driver has no option '%s' (it has index and software)",
                key);
  auto [rest, error] =
      std::from_chars(value.begin(), value.end(), choice.index);
  return error == std::errc() && rest == value.end()
             ? NN_OK
             : fail(NN_INVALID_ARGUMENT,
                    "option 'index' must be a whole number, not '%s'", text);
}

int32_t open(std::unique_ptr<Gpu> (*make)(), nn_driver_call *call,
             const char *const *options, uint32_t optionCount, void **handle) {
  return guardEntryPoint(call, [&] {
    Gpu::Choice choice;
    for (size_t i = 0; i < optionCount; ++i)
      NN_TRY(applyOption(options[2 * i], options[2 * i + 1], choice));
    std::unique_ptr<Gpu> device = make();
    if (device->open(choice) != NN_OK)
      return NN_DEVICE_UNAVAILABLE;
    *handle = device.release();
    return NN_OK;
  });
}

void close(void *device) { delete static_cast<Gpu *>(device); }

int32_t supports(void *device, const nn_driver_payload *payload) {
  return GpuProgram::isIn(*payload, static_cast<Gpu *>(device)->getLanguage());
}

int32_t loadProgram(nn_driver_call *call, void *handle,
                    const nn_driver_payload *payload, const void *data,
                    uint64_t bytes, void **program) {
  return withDevice(call, handle, [&](Gpu &device) {
    auto step = std::make_unique<Prepared>(device);
    NN_TRY(step->program.read(*payload));
    NN_TRY(device.load(step->program, {static_cast<const char *>(data), bytes},
                       step->code));
    NN_TRY(step->place(*payload));
    *program = step.release();
    return NN_OK;
  });
}

int32_t prepare(nn_driver_call *call, void *device,
                const nn_driver_payload *payload, void **program) {
  return loadProgram(call, device, payload, nullptr, 0, program);
}

int32_t saveProgram(nn_driver_call *call, void *device, void *program,
                    void *data, uint64_t *bytes) {
  auto &step = *static_cast<Prepared *>(program);
  return withDevice(call, device, [&](Gpu &) {
    if (step.saved.empty())
      NN_TRY(step.code->save(step.saved));
    *bytes = step.saved.size();
    if (data)
      std::exchange(step.saved, {}).copy(static_cast<char *>(data), *bytes);
    return NN_OK;
  });
}

void releaseProgram(void *device, void *program) {
  DeviceLock locked(device);
  delete static_cast<Prepared *>(program);
}

int32_t allocate(nn_driver_call *call, void *handle, uint64_t bytes,
                 void **memory) {
  return withDevice(call, handle, [&](Gpu &device) {
    return device.allocate(bytes, *memory);
  });
}

void releaseMemory(void *device, void *memory) {
  DeviceLock(device).device.release(memory);
}

int32_t copyToDevice(nn_driver_call *call, void *handle, void *memory,
                     const void *source, uint64_t bytes) {
  return withDevice(call, handle, [&](Gpu &device) {
    return device.upload({memory, 0}, source, bytes);
  });
}

int32_t copyFromDevice(nn_driver_call *call, void *handle, void *memory,
                       void *destination, uint64_t bytes) {
  return withDevice(call, handle, [&](Gpu &device) {
    return device.download(memory, destination, bytes);
  });
}

int32_t execute(nn_driver_call *call, void *device, void *program,
                const nn_driver_tensor *inputs,
                const nn_driver_tensor *outputs) {
  auto &step = *static_cast<Prepared *>(program);
  return withDevice(call, device, [&](Gpu &) {
    GpuAddress *address = step.addresses.data();
    for (const nn_gpu_argument &argument : step.program.arguments) {
      if (argument.space == NN_GPU_INPUT)
        address->memory = inputs[argument.index].memory;
      if (argument.space == NN_GPU_OUTPUT)
        address->memory = outputs[argument.index].memory;
      ++address;
    }
    return step.code->run(step.program, step.addresses);
  });
}

} // namespace nn::runtime::gpu
