#include "Gpu.h"

#include "GpuStep.h"
#include "Runtime/Drivers/EntryPoint.h"

#include <charconv>
#include <utility>

namespace nn::runtime {

nn_status checkGpuLimit(const char *what, uint64_t needed, uint64_t most) {
  return needed <= most ? NN_OK
                        : fail(NN_DEVICE_FAILED,
                               "the step needs %" PRIu64
                               " %s, and the device allows %" PRIu64,
                               needed, what, most);
}

nn_status Gpu::allocate(uint64_t bytes, void *&memory) {
  NN_TRY(checkGpuLimit("bytes in a buffer", bytes, getMostBytes()));
  return allocateExactly((bytes / NN_ALIGNMENT + 2) * NN_ALIGNMENT, memory);
}

nn_status Gpu::checkArgument(uint64_t bytes) const {
  return checkGpuLimit("bytes in a tensor", bytes, largestArgument);
}

} // namespace nn::runtime

namespace nn::runtime::gpu {
namespace {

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
  // It is for the compiler.
  if (name == "tile")
    return NN_OK;
  if (name != "index")
    return fail(
        NN_INVALID_ARGUMENT,
        "a GPU driver has no option '%s' (it has index, software and tile)",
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
    auto step = std::make_unique<GpuStep>(device);
    NN_TRY(step->prepare(*payload,
                         {static_cast<const char *>(data), size_t(bytes)}));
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
  auto &step = *static_cast<GpuStep *>(program);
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
  delete static_cast<GpuStep *>(program);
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

int32_t copyPartToDevice(nn_driver_call *call, void *handle, void *memory,
                         uint64_t offset, const void *source, uint64_t bytes) {
  return withDevice(call, handle, [&](Gpu &device) {
    return device.upload({memory, offset}, source, bytes);
  });
}

int32_t copyToDevice(nn_driver_call *call, void *handle, void *memory,
                     const void *source, uint64_t bytes) {
  return copyPartToDevice(call, handle, memory, 0, source, bytes);
}

int32_t copyFromDevice(nn_driver_call *call, void *handle, void *memory,
                       void *destination, uint64_t bytes) {
  return withDevice(call, handle, [&](Gpu &device) {
    return device.download({memory, 0}, destination, bytes);
  });
}

int32_t execute(nn_driver_call *call, void *device, void *program,
                const nn_driver_tensor *inputs,
                const nn_driver_tensor *outputs) {
  return withDevice(call, device, [&](Gpu &) {
    return static_cast<GpuStep *>(program)->run(inputs, outputs);
  });
}

} // namespace nn::runtime::gpu
