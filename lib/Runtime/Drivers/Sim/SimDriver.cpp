// The test device. It behaves like an accelerator, with its own memory, one
// queue, costs and failures, but its payload is a shared object for the host.

#include "Runtime/Device/RegionContext.h"
#include "Runtime/Drivers/EntryPoint.h"
#include "Runtime/Support/Buffer.h"
#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/Platform/MemoryFile.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/Support/Numbers.h"
#include "nn/Runtime/driver.h"

#include <cmath>
#include <cstdio>
#include <list>
#include <mutex>
#include <string_view>

namespace nn::runtime {
namespace {

struct SimProgram : RegionContext {
  std::vector<std::byte> image; ///< Of the code, which is what it saves.
  SharedObject code;
  nn_region_fn entryPoint = nullptr;
  std::vector<Buffer> constantCopies;
  std::vector<const void *> constantAddresses;
  Buffer scratchMemory;
  BlockPool arena;
  std::vector<nn_tensor> inputs, outputs;
};

struct SimDevice {
  double prepareMicroseconds = 0;
  double launchMicroseconds = 0;
  double transferMicrosecondsPerMegabyte = 0;
  std::mutex queue; ///< The device does one thing at a time.
  std::list<Buffer> memories;
  bool isLost = false;
};

} // namespace

template <typename Body>
static int32_t enqueue(nn_driver_call *call, void *handle, Body body) {
  auto &device = *static_cast<SimDevice *>(handle);
  return guardEntryPoint(call, [&] {
    std::lock_guard lock(device.queue);
    return device.isLost ? fail(NN_DEVICE_LOST, "the device was lost")
                         : body(device);
  });
}

static Buffer &bufferOf(void *memory) { return *static_cast<Buffer *>(memory); }

/// Spins, since a sleep is too coarse for a few microseconds.
static nn_status spend(double microseconds, const nn_driver_call &call) {
  if (microseconds <= 0)
    return NN_OK;
  for (int64_t start = now(); double(now() - start) < 1e3 * microseconds;)
    if (call.deadline_ns && hasPassed(call.deadline_ns))
      return fail(NN_DEADLINE_MISSED, "the deadline passed");
  return NN_OK;
}

static nn_status parseCost(const char *key, const char *text, double &cost) {
  cost = parseDecimal(text);
  if (!std::isfinite(cost) || cost < 0)
    return fail(NN_INVALID_ARGUMENT,
                "option '%s' must be a number that is not negative, not '%s'",
                key, text);
  return NN_OK;
}

static nn_status parseFlag(const char *key, const char *text, bool &flag) {
  std::string_view value = text;
  flag = value == "true" || value == "1";
  if (!flag && value != "false" && value != "0")
    return fail(NN_INVALID_ARGUMENT,
                "option '%s' must be true or false, not '%s'", key, text);
  return NN_OK;
}

static nn_status applyOptions(SimDevice &device, const char *const *options,
                              uint32_t count) {
  bool isAbsent = false;
  for (size_t i = 0; i < count; ++i) {
    const char *key = options[2 * i], *value = options[2 * i + 1];
    std::string_view name = key;
    if (name == "launch_us")
      NN_TRY(parseCost(key, value, device.launchMicroseconds));
    else if (name == "transfer_us_per_mb")
      NN_TRY(parseCost(key, value, device.transferMicrosecondsPerMegabyte));
    else if (name == "prepare_us")
      NN_TRY(parseCost(key, value, device.prepareMicroseconds));
    else if (name == "absent")
      NN_TRY(parseFlag(key, value, isAbsent));
    else
      return fail(NN_INVALID_ARGUMENT,
                  "the sim driver has no option '%s' (it has launch_us, "
                  "transfer_us_per_mb, prepare_us and absent)",
                  key);
  }
  return isAbsent ? fail(NN_DEVICE_UNAVAILABLE, "the device is absent") : NN_OK;
}

static nn_status loadCode(SimProgram &program, const void *code,
                          uint64_t bytes) {
  const auto *first = static_cast<const std::byte *>(code);
  program.image.assign(first, first + bytes);
  FileDescriptor file;
  NN_TRY(makeMemoryFile("nn-sim", program.image, file));
  if (program.code.load(file) != NN_OK)
    return fail(NN_DEVICE_FAILED, "the payload is bad: %s", nn_last_error());
  program.entryPoint =
      reinterpret_cast<nn_region_fn>(program.code.find(NN_SIM_ENTRY_POINT));
  if (!program.entryPoint)
    return fail(NN_DEVICE_FAILED, "the payload exports no " NN_SIM_ENTRY_POINT);
  return NN_OK;
}

static void buildContext(SimProgram &program,
                         const nn_driver_payload &payload) {
  for (uint32_t i = 0; i < payload.constant_count; ++i) {
    const nn_driver_bytes &constant = payload.constants[i];
    Buffer &copy = program.constantCopies.emplace_back(constant.bytes);
    copyBytes(copy.data(), constant.data, constant.bytes);
    program.constantAddresses.push_back(copy.data());
  }
  program.scratchMemory = Buffer(payload.scratch_bytes);
  program.inputs = std::vector<nn_tensor>(payload.input_count);
  program.outputs = std::vector<nn_tensor>(payload.output_count);

  program.constants = program.constantAddresses.data();
  program.scratch = program.scratchMemory.data();
}

static void bindTensors(std::vector<nn_tensor> &tensors,
                        const nn_driver_tensor *arguments) {
  for (nn_tensor &tensor : tensors) {
    tensor = {sizeof tensor, arguments->rank,
              const_cast<int64_t *>(arguments->dims),
              bufferOf(arguments->memory).data(), arguments->bytes};
    ++arguments;
  }
}

static nn_status actOutFault(uint32_t fault, SimDevice &device,
                             const SimProgram &program) {
  if (fault == NN_FAULT_LAUNCH)
    return fail(NN_DEVICE_FAILED, "injected launch fault");
  for (const nn_tensor &output : program.outputs)
    scribble(output.data, output.capacity);
  if (fault != NN_FAULT_LOST)
    return fail(NN_DEVICE_FAILED, "injected error fault");
  for (Buffer &memory : device.memories)
    scribble(memory.data(), memory.size());
  device.isLost = true;
  return fail(NN_DEVICE_LOST, "the device was lost (injected fault)");
}

// ---- The table's entries ----

static int32_t openDevice(nn_driver_call *call, const char *const *options,
                          uint32_t optionCount, void **handle) {
  return guardEntryPoint(call, [&] {
    auto device = std::make_unique<SimDevice>();
    NN_TRY(applyOptions(*device, options, optionCount));
    *handle = device.release();
    return NN_OK;
  });
}

static void closeDevice(void *handle) {
  delete static_cast<SimDevice *>(handle);
}

static int32_t supports(void *, const nn_driver_payload *payload) {
  return payload->bytes >= sharedObjectHeaderBytes &&
         hasSharedObjectMagic(bytesAt(payload->data, payload->bytes));
}

static int32_t loadProgram(nn_driver_call *call, void *device,
                           const nn_driver_payload *payload, const void *code,
                           uint64_t bytes, void **handle) {
  return enqueue(call, device, [&](SimDevice &) {
    if (call->fault == NN_FAULT_PREPARE)
      return fail(NN_DEVICE_FAILED, "injected prepare fault");
    auto program = std::make_unique<SimProgram>();
    NN_TRY(loadCode(*program, code, bytes));
    buildContext(*program, *payload);
    *handle = program.release();
    return NN_OK;
  });
}

static int32_t prepare(nn_driver_call *call, void *device,
                       const nn_driver_payload *payload, void **handle) {
  if (int32_t status = enqueue(call, device, [&](SimDevice &sim) {
        return spend(sim.prepareMicroseconds, *call);
      }))
    return status;
  return loadProgram(call, device, payload, payload->data, payload->bytes,
                     handle);
}

static int32_t saveProgram(nn_driver_call *, void *, void *program, void *data,
                           uint64_t *bytes) {
  const auto &image = static_cast<SimProgram *>(program)->image;
  *bytes = image.size();
  if (data)
    copyBytes(data, image.data(), image.size());
  return NN_OK;
}

static void describe(nn_driver_info *info) {
  static const nn_driver_cache cache{sizeof cache, saveProgram, loadProgram};
  fillStruct(info,
             {sizeof *info, NN_DRIVER_ACTS_OUT_FAULTS, "sim", "1", &cache});
}

static void releaseProgram(void *, void *program) {
  delete static_cast<SimProgram *>(program);
}

static int32_t allocate(nn_driver_call *call, void *handle, uint64_t bytes,
                        void **memory) {
  return enqueue(call, handle, [&](SimDevice &device) {
    Buffer &buffer = device.memories.emplace_back(bytes);
    // So that a read of memory that nobody wrote cannot pass by luck.
    scribble(buffer.data(), bytes);
    *memory = &buffer;
    return NN_OK;
  });
}

static void releaseMemory(void *handle, void *memory) {
  auto &device = *static_cast<SimDevice *>(handle);
  std::lock_guard lock(device.queue);
  device.memories.remove_if([&](Buffer &buffer) { return &buffer == memory; });
}

static int32_t transfer(nn_driver_call *call, void *handle, void *destination,
                        const void *source, uint64_t bytes) {
  return enqueue(call, handle, [&](SimDevice &device) {
    NN_TRY(spend(device.transferMicrosecondsPerMegabyte * double(bytes) / 1e6,
                 *call));
    copyBytes(destination, source, bytes);
    return NN_OK;
  });
}

static int32_t copyToDevice(nn_driver_call *call, void *device, void *memory,
                            const void *source, uint64_t bytes) {
  return transfer(call, device, bufferOf(memory).data(), source, bytes);
}

static int32_t copyPartToDevice(nn_driver_call *call, void *device,
                                void *memory, uint64_t offset,
                                const void *source, uint64_t bytes) {
  return transfer(call, device, bufferOf(memory).data() + offset, source,
                  bytes);
}

static int32_t copyFromDevice(nn_driver_call *call, void *device, void *memory,
                              void *destination, uint64_t bytes) {
  return transfer(call, device, destination, bufferOf(memory).data(), bytes);
}

static int32_t execute(nn_driver_call *call, void *handle, void *programHandle,
                       const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  auto &program = *static_cast<SimProgram *>(programHandle);
  return enqueue(call, handle, [&](SimDevice &device) {
    bindTensors(program.inputs, inputs);
    bindTensors(program.outputs, outputs);
    if (call->fault != NN_FAULT_NONE)
      return actOutFault(call->fault, device, program);
    NN_TRY(spend(device.launchMicroseconds, *call));
    program.arena.reset();
    program.beginRun();
    return program.call(program.entryPoint, program.inputs.data(),
                        program.outputs.data(), program.arena);
  });
}

} // namespace nn::runtime

const nn_driver nn_driver_sim = {
    .struct_size = sizeof(nn_driver),
    .version = NN_DRIVER_VERSION,
    .describe = nn::runtime::describe,
    .open = nn::runtime::openDevice,
    .close = nn::runtime::closeDevice,
    .supports = nn::runtime::supports,
    .prepare = nn::runtime::prepare,
    .release_program = nn::runtime::releaseProgram,
    .allocate = nn::runtime::allocate,
    .release_memory = nn::runtime::releaseMemory,
    .copy_to_device = nn::runtime::copyToDevice,
    .copy_from_device = nn::runtime::copyFromDevice,
    .execute = nn::runtime::execute,
    .check_ops = nullptr,
    .copy_part_to_device = nn::runtime::copyPartToDevice};
