#include "Graph.h"

#include <algorithm>
#include <stdexcept>

namespace onednn {
namespace {

/// Null unless the payload begins with such a header.
template <typename Header>
const Header *headerOf(const nn_driver_payload &payload, uint32_t magic,
                       uint32_t newestVersion) {
  const auto *header = static_cast<const Header *>(payload.data);
  // An older compiler's header may be shorter than ours.
  return payload.bytes >= offsetof(Header, flags) && header->magic == magic &&
                 header->version >= 1 && header->version <= newestVersion
             ? header
             : nullptr;
}

class Reader {
public:
  explicit Reader(const nn_driver_payload &payload)
      : graph(headerOf<nn_graph>(payload, NN_GRAPH_MAGIC,
                                 NN_GRAPH_DYNAMIC_VERSION)),
        customOp(headerOf<nn_custom_op>(payload, NN_CUSTOM_OP_MAGIC,
                                        NN_CUSTOM_OP_VERSION)),
        base(static_cast<const char *>(payload.data)) {}

  Graph readNodes() const {
    Graph result;
    addTensors(result, graph->tensors_offset, graph->tensor_count);
    for (const nn_graph_node &node :
         records<nn_graph_node>(graph->nodes_offset, graph->node_count))
      result.nodes.push_back(readNode(node));
    if (graph->version == NN_GRAPH_DYNAMIC_VERSION)
      result.sizes =
          records<nn_graph_size>(graph->sizes_offset, graph->size_count);
    return result;
  }

  /// As a graph of one node.
  Graph readCustomOp() const {
    Node node;
    node.op = base + customOp->name_offset;
    if (customOp->input_count != 1 || customOp->output_count != 1)
      throw std::runtime_error(node.op + " must have one input and one output");
    node.inputs = {0};
    node.output = 1;
    Graph result{{}, {node}, {}};
    addTensors(result, customOp->inputs_offset, 1);
    addTensors(result, customOp->outputs_offset, 1);
    return result;
  }

  const nn_graph *const graph;
  const nn_custom_op *const customOp;

private:
  template <typename Number>
  std::vector<Number> numbers(uint64_t offset, uint64_t count) const {
    const auto *first = reinterpret_cast<const Number *>(base + offset);
    return {first, first + count};
  }

  /// A newer compiler's structs may be longer than ours.
  template <typename Struct>
  std::vector<Struct> records(uint64_t offset, uint32_t count) const {
    std::vector<Struct> result;
    for (; result.size() < count; offset += result.back().struct_size)
      result.push_back(*reinterpret_cast<const Struct *>(base + offset));
    return result;
  }

  void addTensors(Graph &result, uint64_t offset, uint32_t count) const {
    for (const auto &tensor : records<nn_graph_tensor>(offset, count))
      result.tensors.push_back(
          {tensor.source, tensor.index, tensor.dtype,
           numbers<int64_t>(tensor.dims_offset, tensor.rank),
           numbers<double>(tensor.scales_offset, tensor.scale_count),
           numbers<int64_t>(tensor.zero_points_offset, tensor.scale_count),
           tensor.quantized_axis});
  }

  Node readNode(const nn_graph_node &stored) const {
    Node node;
    node.op = base + stored.op_offset;
    node.name = base + stored.name_offset;
    node.inputs = numbers<uint32_t>(stored.inputs_offset, stored.input_count);
    node.output = stored.output;
    for (const auto &attribute : records<nn_graph_attribute>(
             stored.attributes_offset, stored.attribute_count)) {
      const char *name = base + attribute.name_offset;
      uint64_t values = attribute.values_offset;
      if (attribute.kind == NN_GRAPH_SIZES)
        node.dynamic.insert(name);
      if (attribute.kind == NN_GRAPH_INTEGERS ||
          attribute.kind == NN_GRAPH_SIZES)
        node.integers[name] = numbers<int64_t>(values, attribute.count);
      else if (attribute.kind == NN_GRAPH_REALS)
        node.reals[name] = numbers<double>(values, attribute.count).at(0);
      else if (attribute.kind == NN_GRAPH_WORD)
        node.words[name] = base + values;
    }
    return node;
  }

  const char *base;
};

int64_t combine(uint32_t kind, int64_t a, int64_t b) {
  switch (kind) {
  case NN_GRAPH_SUM:
    return a + b;
  case NN_GRAPH_PRODUCT:
    return a * b;
  case NN_GRAPH_QUOTIENT:
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
  case NN_GRAPH_MIN:
    return std::min(a, b);
  case NN_GRAPH_MAX:
    return std::max(a, b);
  case NN_GRAPH_BROADCAST:
    return a == 1 ? b : a;
  default:
    throw std::runtime_error("a size is of an unknown kind");
  }
}

} // namespace

bool isReadable(const nn_driver_payload &payload) {
  Reader reader(payload);
  return reader.graph || reader.customOp;
}

Graph readGraph(const nn_driver_payload &payload) {
  Reader reader(payload);
  if (reader.graph)
    return reader.readNodes();
  if (reader.customOp)
    return reader.readCustomOp();
  throw std::runtime_error("the payload is neither a graph nor a custom op");
}

Dims computeSizes(const Graph &graph, const nn_driver_tensor *inputs) {
  Dims values;
  for (const nn_graph_size &size : graph.sizes)
    values.push_back(size.kind == NN_GRAPH_NUMBER ? size.a
                     : size.kind == NN_GRAPH_INPUT_AXIS
                         ? inputs[size.a].dims[size.b]
                         : combine(size.kind, values[size.a], values[size.b]));
  return values;
}

Graph fixSizes(Graph graph, const Dims &values) {
  for (Tensor &tensor : graph.tensors)
    for (int64_t &size : tensor.dims)
      if (size < 0)
        size = values[-1 - size];
  for (Node &node : graph.nodes) {
    for (const std::string &name : node.dynamic)
      for (int64_t &index : node.integers.at(name))
        index = values[index];
    node.dynamic.clear();
  }
  graph.sizes.clear();
  return graph;
}

} // namespace onednn
