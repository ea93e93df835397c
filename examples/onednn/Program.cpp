#include "Program.h"

#include <algorithm>

namespace onednn {

dnnl::memory allocateBytes(uint64_t bytes, const dnnl::engine &engine) {
  return {{{int64_t(bytes)}, dnnl::memory::data_type::u8, Dims{1}}, engine};
}

Program::Program(Graph source, const Constants &constants,
                 const dnnl::engine &engine)
    : engine(engine), stream(engine), graph(std::move(source)) {
  for (const Node &node : graph.nodes) {
    if (std::ranges::count(graph.tensors[node.output].dims, 0))
      continue;
    try {
      add(lower(graph, node, engine), constants);
    } catch (const std::exception &error) {
      throw std::runtime_error((node.name.empty() ? "" : node.name + ": ") +
                               node.op + ": " + error.what());
    }
  }
}

void Program::add(const Kernel &kernel, const Constants &constants) {
  Call &call = calls.emplace_back(Call{kernel.primitive, {}});
  for (const Operand &operand : kernel.operands)
    call.arguments[operand.role] = bind(operand, constants);
  // oneDNN's own scratchpad would belong to the thread that prepares.
  const dnnl_memory_desc_t *scratchpad = dnnl_primitive_desc_query_md(
      kernel.primitive.get_primitive_desc(), dnnl_query_scratchpad_md, 0);
  call.arguments[DNNL_ARG_SCRATCHPAD] = dnnl::memory(*scratchpad, engine);
}

dnnl::memory Program::bind(const Operand &operand, const Constants &constants) {
  const Tensor &tensor = graph.tensors[operand.tensor];
  dnnl::memory view(operand.layout, engine, DNNL_MEMORY_NONE);
  if (tensor.source == NN_CUSTOM_CONSTANT) {
    view.set_data_handle(const_cast<void *>(constants[tensor.index]));
    dnnl::memory copy(operand.packed ? operand.packed : operand.layout, engine);
    dnnl::reorder(view, copy).execute(stream, view, copy);
    stream.wait();
    return copy;
  }
  if (tensor.source == NN_GRAPH_TEMPORARY) {
    dnnl::memory &storage = temporaries[operand.tensor];
    if (!storage)
      storage = allocateBytes(operand.layout.get_size(), engine);
    view.set_data_handle(storage.get_data_handle());
  } else {
    ports.push_back({tensor.source == NN_CUSTOM_INPUT, tensor.index, view});
  }
  return view;
}

void Program::run(const nn_driver_tensor *inputs,
                  const nn_driver_tensor *outputs) {
  for (const Port &port : ports) {
    void *memory = (port.isInput ? inputs : outputs)[port.index].memory;
    port.view.set_data_handle(
        static_cast<dnnl::memory *>(memory)->get_data_handle());
  }
  for (const Call &call : calls)
    call.primitive.execute(stream, call.arguments);
  stream.wait();
}

} // namespace onednn
