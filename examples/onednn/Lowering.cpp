// From a node to a oneDNN primitive. Tensors stay dense and row-major, and
// oneDNN sees them through views. Only constant filters are repacked.

#include "Program.h"

#include <numeric>

namespace onednn {
namespace {

using dnnl::algorithm;
using Layout = dnnl::memory::desc;

constexpr auto f32 = dnnl::memory::data_type::f32;
constexpr auto inference = dnnl::prop_kind::forward_inference;

/// Row-major `dims`, of which oneDNN's axis i is axis `order[i]`.
Layout permuted(const Dims &dims, const std::vector<size_t> &order) {
  Dims strides(dims.size(), 1), sizes, steps;
  for (size_t axis = dims.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * dims[axis];
  for (size_t axis : order) {
    sizes.push_back(dims[axis]);
    steps.push_back(strides[axis]);
  }
  return {sizes, f32, steps};
}

/// With ones in front, as NumPy broadcasts.
Dims withRank(Dims dims, size_t rank) {
  dims.insert(dims.begin(), rank - dims.size(), 1);
  return dims;
}

Layout dense(const Dims &dims) {
  return {dims.empty() ? Dims{1} : dims, f32, Dims()};
}

Layout image(const Dims &dims) { return permuted(dims, {0, 3, 1, 2}); }

std::vector<uint32_t> getTensors(const Node &node) {
  std::vector<uint32_t> tensors = node.inputs;
  tensors.push_back(node.output);
  return tensors;
}

class Lowering {
public:
  Lowering(const Graph &graph, const Node &node, const dnnl::engine &engine)
      : graph(graph), node(node), engine(engine),
        result(graph.tensors[node.output].dims) {
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (node.words.contains("activation"))
      fuse(node.words.at("activation"));
  }

  using Rule = Kernel (*)(const Lowering &);

  /// Throws if the driver lacks the node's op, or one of its types.
  static Rule findRule(const Graph &graph, const Node &node) {
    using enum algorithm;
    using Self = const Lowering &;
    static const std::map<std::string, Rule> rules = {
        {"nn.conv2d", [](Self op) { return op.convolution(); }},
        {"nn.depthwise_conv2d", [](Self op) { return op.convolution(); }},
        {"nn.matmul", [](Self op) { return op.matmul(); }},
        {"nn.max_pool2d", [](Self op) { return op.pool(pooling_max); }},
        {"nn.avg_pool2d",
         [](Self op) { return op.pool(pooling_avg_exclude_padding); }},
        {"nn.add", [](Self op) { return op.binary(binary_add); }},
        {"nn.mul", [](Self op) { return op.binary(binary_mul); }},
        {"nn.softmax", [](Self op) { return op.softmax(); }},
        {"nn.sigmoid", [](Self op) { return op.unary(eltwise_logistic); }},
        {"nn.clamp",
         [](Self op) {
           return op.unary(eltwise_clip, op.node.reals.at("min"),
                           op.node.reals.at("max"));
         }},
        {"nn.reshape", [](Self op) { return op.unary(eltwise_linear, 1); }},
        // The custom op: x * tanh(log(1 + exp(x))).
        {"Mish", [](Self op) { return op.unary(eltwise_mish); }}};
    if (!rules.contains(node.op))
      throw std::runtime_error("the driver has no such op");
    for (uint32_t tensor : getTensors(node))
      if (graph.tensors[tensor].dtype != NN_FLOAT32)
        throw std::runtime_error("the driver takes only float32 tensors");
    return rules.at(node.op);
  }

private:
  const Tensor &input(size_t index) const {
    return graph.tensors[node.inputs.at(index)];
  }
  const Dims &integers(const char *name) const {
    return node.integers.at(name);
  }
  /// Above and left for side 0, below and right for side 1.
  Dims padding(int side) const {
    return {integers("padding")[side], integers("padding")[2 + side]};
  }

  void fuse(const std::string &activation) {
    dnnl::post_ops after;
    if (activation == "relu")
      after.append_eltwise(1, algorithm::eltwise_relu, 0, 0);
    else if (activation == "relu1")
      after.append_eltwise(1, algorithm::eltwise_clip, -1, 1);
    else if (activation == "relu6")
      after.append_eltwise(1, algorithm::eltwise_clip, 0, 6);
    attributes.set_post_ops(after);
  }

  template <typename Primitive>
  Kernel make(const typename Primitive::desc &operation, const Layout &source,
              const Layout &destination) const {
    return {Primitive({operation, attributes, engine}),
            {{DNNL_ARG_SRC, node.inputs.at(0), source},
             {DNNL_ARG_DST, node.output, destination}}};
  }

  /// The layout of the weights to ask for: oneDNN's choice, for a constant.
  Layout wanted(const Layout &weights) const {
    return input(1).source == NN_CUSTOM_CONSTANT
               ? Layout(weights.dims(), f32, dnnl::memory::format_tag::any)
               : weights;
  }
  Layout bias(size_t rank) const {
    return node.inputs.size() > 2 ? dense(withRank(input(2).dims, rank))
                                  : Layout();
  }
  Kernel withWeights(Kernel kernel, const Layout &weights,
                     const Layout &added) const {
    Layout packed(*dnnl_primitive_desc_query_md(
        kernel.primitive.get_primitive_desc(), dnnl_query_weights_md, 0));
    kernel.operands.push_back(
        {DNNL_ARG_WEIGHTS, node.inputs[1], weights, packed});
    if (added)
      kernel.operands.push_back({DNNL_ARG_BIAS, node.inputs[2], added});
    return kernel;
  }

  /// oneDNN's axes are [groups,] outputs, inputs, height and width.
  Layout filter() const {
    const Dims &stored = input(1).dims;
    int64_t channels = input(0).dims[3], groups = channels / stored[3];
    if (node.op == "nn.depthwise_conv2d")
      return permuted({1, stored[1], stored[2], channels, stored[3] / channels},
                      {3, 4, 0, 1, 2});
    if (groups == 1)
      return image(stored);
    return permuted(
        {groups, stored[0] / groups, stored[1], stored[2], stored[3]},
        {0, 1, 4, 2, 3});
  }

  Kernel convolution() const {
    Layout source = image(input(0).dims), weights = filter();
    // oneDNN counts the gaps between taps.
    Dims gaps = {integers("dilations")[0] - 1, integers("dilations")[1] - 1};
    Kernel kernel = make<dnnl::convolution_forward>(
        {inference, algorithm::convolution_direct, source, wanted(weights),
         bias(1), image(result), integers("strides"), gaps, padding(0),
         padding(1)},
        source, image(result));
    return withWeights(kernel, weights, bias(1));
  }

  Kernel matmul() const {
    size_t rank = result.size();
    Layout source = dense(withRank(input(0).dims, rank));
    std::vector<size_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    if (integers("transpose_rhs")[0])
      std::swap(order[rank - 2], order[rank - 1]);
    Layout weights = permuted(withRank(input(1).dims, rank), order);
    Kernel kernel =
        make<dnnl::matmul>({source, wanted(weights), bias(rank), dense(result)},
                           source, dense(result));
    return withWeights(kernel, weights, bias(rank));
  }

  Kernel pool(algorithm kind) const {
    Layout source = image(input(0).dims);
    return make<dnnl::pooling_forward>({inference, kind, source, image(result),
                                        integers("strides"), integers("window"),
                                        padding(0), padding(1)},
                                       source, image(result));
  }

  Kernel binary(algorithm kind) const {
    Layout left = dense(withRank(input(0).dims, result.size()));
    Layout right = dense(withRank(input(1).dims, result.size()));
    Kernel kernel = make<dnnl::binary>({kind, left, right, dense(result)}, left,
                                       dense(result));
    kernel.operands.push_back({DNNL_ARG_SRC_1, node.inputs[1], right});
    return kernel;
  }

  Kernel softmax() const {
    Layout both = dense(result);
    return make<dnnl::softmax_forward>(
        {inference, both, int(integers("axis")[0])}, both, both);
  }

  Kernel unary(algorithm kind, float alpha = 0, float beta = 0) const {
    Layout both = dense(result);
    if (dense(input(0).dims).get_size() != both.get_size())
      throw std::runtime_error("its input and its output differ in size");
    return make<dnnl::eltwise_forward>({inference, kind, both, alpha, beta},
                                       both, both);
  }

  const Graph &graph;
  const Node &node;
  const dnnl::engine &engine;
  const Dims &result;
  dnnl::primitive_attr attributes;
};

} // namespace

Kernel lower(const Graph &graph, const Node &node, const dnnl::engine &engine) {
  return Lowering::findRule(graph, node)(Lowering(graph, node, engine));
}

std::string findRefusal(const Graph &graph, const Node &node,
                        const dnnl::engine &engine) {
  try {
    Lowering::findRule(graph, node);
    for (uint32_t tensor : getTensors(node))
      for (int64_t size : graph.tensors[tensor].dims)
        if (size < 0)
          return {};
    lower(graph, node, engine);
    return {};
  } catch (const std::exception &error) {
    return error.what();
  }
}

} // namespace onednn
