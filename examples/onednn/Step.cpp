#include "Step.h"

namespace onednn {

Step::Step(const nn_driver_payload &payload, const dnnl::engine &engine)
    : engine(engine), graph(readGraph(payload)) {
  Constants constants;
  for (uint32_t i = 0; i < payload.constant_count; ++i) {
    const nn_driver_bytes &constant = payload.constants[i];
    constants.push_back(constant.data);
    if (!graph.sizes.empty())
      constantCopies.emplace_back(static_cast<const char *>(constant.data),
                                  constant.bytes);
  }
  if (graph.sizes.empty())
    program.emplace(graph, constants, engine);
}

void Step::run(const nn_driver_tensor *inputs,
               const nn_driver_tensor *outputs) {
  std::lock_guard lock(mutex);
  if (Dims sizes = computeSizes(graph, inputs);
      !program || sizes != programSizes) {
    Constants constants;
    for (const std::string &copy : constantCopies)
      constants.push_back(copy.data());
    program.emplace(fixSizes(graph, sizes), constants, engine);
    programSizes = sizes;
  }
  program->run(inputs, outputs);
}

} // namespace onednn
