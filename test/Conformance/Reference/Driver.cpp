// A slow driver of the whole portable graph, for testing nn-check-driver and
// all that asks drivers. Its options are:
//
//   bug             a mistake to make; they stand where these files call `bug`
//   largest_filter  it takes no convolution that is higher or wider
//   absent          "true" if there is no device

#include "Ops.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace reference {
namespace {

using onednn::Graph;
using onednn::Tensor;

struct Device {
  Bug bug;
  int64_t largestFilter = INT64_MAX;
};

struct Program {
  Graph graph;
  std::vector<std::string> constants;
  std::once_flag hasRun;
  Dims firstSizes;
};

int32_t fail(nn_driver_call *call, nn_status status, const std::string &text) {
  std::snprintf(call->error, call->error_capacity, "%s", text.c_str());
  return status;
}

int32_t open(nn_driver_call *call, const char *const *options, uint32_t count,
             void **handle) {
  Device device;
  for (size_t i = 0; i < count; ++i) {
    std::string key = options[2 * i], value = options[2 * i + 1];
    if (key == "bug")
      device.bug.name = value;
    else if (key == "largest_filter")
      device.largestFilter = std::stoi(value);
    else if (key != "absent")
      return fail(call, NN_INVALID_ARGUMENT, "there is no option " + key);
    else if (value == "true")
      return fail(call, NN_DEVICE_UNAVAILABLE, "it is unplugged");
  }
  *handle = new Device(device);
  return NN_OK;
}

std::string findRefusal(const Device &device, const Graph &graph,
                        const Node &node) {
  auto lacksType = [&](uint32_t index) {
    return !hasType(graph.tensors[index]);
  };
  if (lacksType(node.output) || std::ranges::any_of(node.inputs, lacksType))
    return "it lacks the type";
  if (!node.op.ends_with("conv2d"))
    return {};
  const Dims &filter = graph.tensors[node.inputs[1]].dims;
  std::string side = std::to_string(device.largestFilter);
  return std::max(filter[1], filter[2]) > device.largestFilter
             ? "filters are at most " + side + "x" + side
             : "";
}

int32_t checkOps(nn_driver_call *call, void *handle,
                 const nn_driver_payload *payload, nn_driver_answers *answers) {
  const auto &device = *static_cast<Device *>(handle);
  const Bug &bug = device.bug;
  if (bug("crashes when asked"))
    std::abort();
  if (bug("hangs when asked"))
    std::this_thread::sleep_for(std::chrono::hours(1));
  if (bug("fails when asked"))
    return fail(call, NN_DEVICE_FAILED, "it is not in the mood");
  if (bug("talks when asked"))
    std::puts("the driver is thinking");
  Graph graph = onednn::readGraph(*payload);
  if (bug("miscounts when asked"))
    answers->refuse(answers, graph.nodes.size(), "one too many");
  for (uint32_t i = 0; i < graph.nodes.size(); ++i)
    if (std::string reason = findRefusal(device, graph, graph.nodes[i]);
        !reason.empty() && !bug("refuses nothing"))
      answers->refuse(answers, i, reason.c_str());
  return NN_OK;
}

int32_t prepare(nn_driver_call *call, void *handle,
                const nn_driver_payload *payload, void **result) {
  const auto &device = *static_cast<Device *>(handle);
  const Bug &bug = device.bug;
  Graph graph = onednn::readGraph(*payload);
  for (const Node &node : graph.nodes) {
    if (std::string reason = findRefusal(device, graph, node); !reason.empty())
      return fail(call, NN_DEVICE_FAILED, node.op + ": " + reason);
    if (bug("crashes on wrapped padding") && node.op == "nn.pad" &&
        node.words.at("mode") == "wrap")
      std::abort();
  }
  auto *program = new Program{std::move(graph), {}, {}, {}};
  for (uint32_t i = 0; i < payload->constant_count; ++i)
    program->constants.emplace_back(
        static_cast<const char *>(payload->constants[i].data),
        payload->constants[i].bytes);
  *result = program;
  return NN_OK;
}

int32_t execute(nn_driver_call *, void *device, void *handle,
                const nn_driver_tensor *inputs,
                const nn_driver_tensor *outputs) {
  const Bug &bug = static_cast<Device *>(device)->bug;
  auto &program = *static_cast<Program *>(handle);
  Dims sizes = onednn::computeSizes(program.graph, inputs);
  std::call_once(program.hasRun, [&] { program.firstSizes = sizes; });
  if (bug("sizes never grow"))
    std::ranges::transform(sizes, program.firstSizes, sizes.begin(),
                           std::ranges::min);
  Graph graph = onednn::fixSizes(program.graph, sizes);

  std::vector<std::string> computed(graph.tensors.size());
  for (const Node &node : graph.nodes) {
    std::vector<Array> operands;
    for (uint32_t index : node.inputs) {
      const Tensor &tensor = graph.tensors[index];
      const void *data = computed[index].data();
      if (tensor.source == NN_CUSTOM_INPUT)
        data = inputs[tensor.index].memory;
      if (tensor.source == NN_CUSTOM_CONSTANT)
        data = program.constants[tensor.index].data();
      operands.push_back(load(tensor, data, bug));
    }
    const Tensor &result = graph.tensors[node.output];
    std::string &bytes = computed[node.output];
    bytes = store(result, compute(node, operands, result, bug), bug);
    if (result.source == NN_CUSTOM_OUTPUT)
      std::memcpy(outputs[result.index].memory, bytes.data(), bytes.size());
  }
  return NN_OK;
}

int32_t allocate(nn_driver_call *call, void *, uint64_t bytes, void **memory) {
  *memory = std::malloc(bytes);
  return *memory ? NN_OK : fail(call, NN_OUT_OF_MEMORY, "there is no memory");
}

int32_t copy(void *to, const void *from, uint64_t bytes) {
  std::memcpy(to, from, bytes);
  return NN_OK;
}

} // namespace
} // namespace reference

extern "C" const nn_driver nn_driver_reference = {
    .struct_size = sizeof(nn_driver),
    .version = NN_DRIVER_VERSION,
    .describe =
        [](nn_driver_info *info) {
          info->name = "reference";
          info->version = "2.5";
        },
    .open = reference::open,
    .close =
        [](void *device) { delete static_cast<reference::Device *>(device); },
    .supports = [](void *, const nn_driver_payload *payload) -> int32_t {
      return onednn::isReadable(*payload);
    },
    .prepare = reference::prepare,
    .release_program =
        [](void *, void *program) {
          delete static_cast<reference::Program *>(program);
        },
    .allocate = reference::allocate,
    .release_memory = [](void *, void *memory) { std::free(memory); },
    .copy_to_device =
        [](nn_driver_call *, void *, void *memory, const void *source,
           uint64_t bytes) { return reference::copy(memory, source, bytes); },
    .copy_from_device =
        [](nn_driver_call *, void *, void *memory, void *destination,
           uint64_t bytes) {
          return reference::copy(destination, memory, bytes);
        },
    .execute = reference::execute,
    .check_ops = reference::checkOps,
    .copy_part_to_device = nullptr};
