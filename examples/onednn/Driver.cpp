// A driver that runs steps with oneDNN, on the CPU. Its device handle is a
// dnnl::engine, and its memory handle a dnnl::memory.

#include "Step.h"

#include <cstdio>
#include <cstring>

namespace onednn {
namespace {

/// Keeps exceptions from reaching the runtime.
template <typename Body>
int32_t answer(nn_driver_call *call, Body body) {
  try {
    body();
    return NN_OK;
  } catch (const std::exception &error) {
    std::snprintf(call->error, call->error_capacity, "%s", error.what());
    return NN_DEVICE_FAILED;
  }
}

const dnnl::engine &engineOf(void *device) {
  return *static_cast<dnnl::engine *>(device);
}

void *addressOf(void *memory) {
  return static_cast<dnnl::memory *>(memory)->get_data_handle();
}

void describe(nn_driver_info *info) {
  info->name = "onednn";
  info->version = "1";
}

int32_t openDevice(nn_driver_call *call, const char *const *options,
                   uint32_t optionCount, void **device) {
  if (optionCount > 0) {
    std::snprintf(call->error, call->error_capacity,
                  "the onednn driver has no options, and so no '%s'",
                  options[0]);
    return NN_INVALID_ARGUMENT;
  }
  return answer(
      call, [&] { *device = new dnnl::engine(dnnl::engine::kind::cpu, 0); });
}

void closeDevice(void *device) { delete static_cast<dnnl::engine *>(device); }

int32_t supports(void *, const nn_driver_payload *payload) {
  return isReadable(*payload);
}

int32_t checkOps(nn_driver_call *call, void *device,
                 const nn_driver_payload *payload, nn_driver_answers *answers) {
  return answer(call, [&] {
    Graph graph = readGraph(*payload);
    for (uint32_t i = 0; i < graph.nodes.size(); ++i)
      if (std::string reason =
              findRefusal(graph, graph.nodes[i], engineOf(device));
          !reason.empty())
        answers->refuse(answers, i, reason.c_str());
  });
}

int32_t prepare(nn_driver_call *call, void *device,
                const nn_driver_payload *payload, void **program) {
  return answer(call, [&] { *program = new Step(*payload, engineOf(device)); });
}

template <typename Handle>
void release(void *, void *handle) {
  delete static_cast<Handle *>(handle);
}

int32_t allocate(nn_driver_call *call, void *device, uint64_t bytes,
                 void **memory) {
  return answer(call, [&] {
    *memory = new dnnl::memory(allocateBytes(bytes, engineOf(device)));
  });
}

int32_t copyToDevice(nn_driver_call *call, void *, void *memory,
                     const void *source, uint64_t bytes) {
  return answer(call, [&] { std::memcpy(addressOf(memory), source, bytes); });
}

int32_t copyFromDevice(nn_driver_call *call, void *, void *memory,
                       void *destination, uint64_t bytes) {
  return answer(call,
                [&] { std::memcpy(destination, addressOf(memory), bytes); });
}

int32_t execute(nn_driver_call *call, void *, void *program,
                const nn_driver_tensor *inputs,
                const nn_driver_tensor *outputs) {
  return answer(call,
                [&] { static_cast<Step *>(program)->run(inputs, outputs); });
}

} // namespace
} // namespace onednn

extern "C" [[gnu::visibility("default")]] const nn_driver nn_driver_onednn = {
    .struct_size = sizeof(nn_driver),
    .version = NN_DRIVER_VERSION,
    .describe = onednn::describe,
    .open = onednn::openDevice,
    .close = onednn::closeDevice,
    .supports = onednn::supports,
    .prepare = onednn::prepare,
    .release_program = onednn::release<onednn::Step>,
    .allocate = onednn::allocate,
    .release_memory = onednn::release<dnnl::memory>,
    .copy_to_device = onednn::copyToDevice,
    .copy_from_device = onednn::copyFromDevice,
    .execute = onednn::execute,
    .check_ops = onednn::checkOps,
    .copy_part_to_device = nullptr};
