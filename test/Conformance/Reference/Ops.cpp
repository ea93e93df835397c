#include "Ops.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>

namespace reference {
namespace {

/// Calls `visit` with each index of a tensor, in row-major order.
void forEachIndex(const Dims &dims,
                  const std::function<void(const Dims &)> &visit) {
  Dims index(dims.size());
  for (int64_t left = countElements(dims); left > 0; --left) {
    visit(index);
    for (int64_t axis = std::ssize(dims) - 1; axis >= 0; --axis) {
      if (++index[axis] < dims[axis])
        break;
      index[axis] = 0;
    }
  }
}

/// It broadcasts: `index` may have more axes, and any value on one of size 1.
Real at(const Array &array, const Dims &index) {
  int64_t offset = 0;
  auto position = index.end() - std::ssize(array.dims);
  for (int64_t size : array.dims)
    offset = offset * size + *position++ % size;
  return array.values[offset];
}

int64_t wrapAround(int64_t position, int64_t size) {
  return (position % size + size) % size;
}

/// Computes one element of a node's result.
class Evaluator {
public:
  Evaluator(const Node &node, const std::vector<Array> &inputs,
            const onednn::Tensor &result, const Bug &bug)
      : node(node), inputs(inputs), x(inputs.at(0)), result(result), bug(bug),
        op(node.op.substr(std::size("nn.") - 1)) {}

  Real operator()(Dims index, size_t offset) const {
    if (bug("batch ignored") && index.size() == 4)
      index[0] = 0;
    Real value = evaluate(index, offset);
    return activate(isPlainInteger(result) ? wrapToType(result, value) : value);
  }

private:
  Real evaluate(const Dims &index, size_t offset) const {
    if (op == "conv2d" || op == "depthwise_conv2d")
      return convolve(index) + bias(index);
    if (op == "transpose_conv2d")
      return convolveBackwards(index) + bias(index);
    if (op == "matmul")
      return multiply(index) + bias(index);
    if (op == "max_pool2d" || op == "avg_pool2d")
      return pool(index);
    if (op == "softmax")
      return softmax(index);
    if (op == "layer_norm")
      return normalize(index);
    if (op == "reduce")
      return reduce(index);
    if (op == "transpose")
      return transpose(index);
    if (op == "concat")
      return concat(index);
    if (op == "slice")
      return slice(index);
    if (op == "pad")
      return pad(index);
    return inputs.size() == 2 ? binary(index) : unary(x.values[offset]);
  }

  const Dims &list(const char *name) const { return node.integers.at(name); }
  int64_t number(const char *name) const { return list(name)[0]; }

  Real activate(Real value) const {
    auto word = node.words.find("activation");
    if (word == node.words.end() || word->second == "none")
      return value;
    if (word->second == "relu1")
      return std::clamp<Real>(value, bug("relu1 starts at 0") ? 0 : -1, 1);
    return word->second == "relu" || bug("relu6 unclamped")
               ? std::max<Real>(value, 0)
               : std::clamp<Real>(value, 0, 6);
  }

  Real bias(const Dims &index) const {
    return inputs.size() < 3 || bug("bias ignored") ? 0 : at(inputs[2], index);
  }

  /// For axis 0, the height, or 1.
  int64_t stride(int axis) const {
    return list("strides")[bug("strides swapped") ? 1 - axis : axis];
  }
  int64_t paddingBefore(int axis) const {
    int64_t side = bug("top and left padding swapped") ? 1 - axis : axis;
    return list("padding")[2 * side];
  }

  /// Calls `visit` with each tap that falls on the input, and with its pixel.
  template <typename Visit>
  void forEachTap(const Dims &index, const Dims &window, const Dims &dilations,
                  Visit visit) const {
    forEachIndex(window, [&](const Dims &tap) {
      Dims pixel = index;
      for (int axis : {0, 1}) {
        int64_t &position = pixel[axis + 1];
        position = position * stride(axis) + tap[axis] * dilations[axis] -
                   paddingBefore(axis);
        if (position < 0 || position >= x.dims[axis + 1])
          return;
      }
      visit(tap, pixel);
    });
  }

  Real convolve(const Dims &index) const {
    const Array &filter = inputs[1];
    bool isDepthwise = op == "depthwise_conv2d";
    int64_t depth = isDepthwise ? 1 : filter.dims[3], output = index[3];
    int64_t groups = x.dims[3] / depth;
    int64_t group = output / (result.dims[3] / groups);
    if (bug("groups ignored") && !isDepthwise)
      group = 0;
    if (bug("channel multiplier interleaved") && isDepthwise)
      group = output % groups;
    Real sum = 0;
    forEachTap(index, {filter.dims[1], filter.dims[2]},
               bug("dilations ignored") ? Dims{1, 1} : list("dilations"),
               [&](const Dims &tap, Dims pixel) {
                 for (int64_t i = 0; i < depth; ++i) {
                   pixel[3] = group * depth + i;
                   sum += at(x, pixel) * at(filter, {output, tap[0], tap[1],
                                                     isDepthwise ? output : i});
                 }
               });
    return sum;
  }

  Real convolveBackwards(const Dims &index) const {
    const Array &filter = inputs[1];
    Real sum = 0;
    forEachIndex({filter.dims.begin() + 1, filter.dims.end()}, [&](Dims tap) {
      Dims pixel{index[0], 0, 0, tap[2]};
      for (int axis : {0, 1}) {
        int64_t spread = index[axis + 1] + paddingBefore(axis) - tap[axis];
        pixel[axis + 1] = spread / stride(axis);
        if (spread < 0 || spread % stride(axis) != 0 ||
            pixel[axis + 1] >= x.dims[axis + 1])
          return;
        if (bug("filter flipped"))
          tap[axis] = filter.dims[axis + 1] - 1 - tap[axis];
      }
      sum += at(x, pixel) * at(filter, {index[3], tap[0], tap[1], tap[2]});
    });
    return sum;
  }

  Real multiply(const Dims &index) const {
    Array transposed;
    const Array *rhs = &inputs[1];
    bool isTransposed = number("transpose_rhs");
    if (isTransposed && bug("transpose_rhs ignored")) {
      transposed = *rhs;
      std::swap(transposed.dims.back(), transposed.dims.end()[-2]);
      rhs = &transposed;
      isTransposed = false;
    }
    Dims left = index, right = index;
    int64_t depth = x.dims.back();
    if (bug("depth's remainder dropped") && depth > 16)
      depth -= depth % 16;
    Real sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      left.back() = k;
      right.end()[-2] = isTransposed ? index.back() : k;
      right.back() = isTransposed ? k : index.back();
      sum += at(x, left) * at(*rhs, right);
    }
    return sum;
  }

  Real pool(const Dims &index) const {
    Real sum = 0, count = 0, most = bug("maximum starts at 0") ? 0 : -INFINITY;
    forEachTap(index, list("window"), {1, 1},
               [&](const Dims &, const Dims &pixel) {
                 sum += at(x, pixel);
                 most = std::max(most, at(x, pixel));
                 ++count;
               });
    if (bug("average counts padding"))
      count = countElements(list("window"));
    return op == "max_pool2d" ? most : sum / count;
  }

  /// The elements that differ from `index` only on `axes`.
  std::vector<Real> along(Dims index, const Dims &axes) const {
    Dims sizes;
    for (int64_t axis : axes)
      sizes.push_back(x.dims[axis]);
    std::vector<Real> values;
    forEachIndex(sizes, [&](const Dims &place) {
      for (size_t i = 0; i < axes.size(); ++i)
        index[axes[i]] = place[i];
      values.push_back(at(x, index));
    });
    return values;
  }

  Real softmax(const Dims &index) const {
    Real sum = 0;
    for (Real value : along(index, bug("softmax on the last axis")
                                       ? Dims{std::ssize(index) - 1}
                                       : list("axis")))
      sum += std::exp(value - at(x, index));
    return 1 / sum;
  }

  Real normalize(const Dims &index) const {
    std::vector<Real> row = along(index, {std::ssize(index) - 1});
    Real mean = std::reduce(row.begin(), row.end()) / row.size(), variance = 0;
    for (Real value : row)
      variance += (value - mean) * (value - mean) / row.size();
    variance += bug("epsilon fixed") ? 1e-5 : node.reals.at("epsilon");
    return (at(x, index) - mean) / std::sqrt(variance) * at(inputs[1], index) +
           at(inputs[2], index);
  }

  Real reduce(const Dims &index) const {
    Dims axes = list("axes");
    if (bug("only the first axis reduced"))
      axes.resize(1);
    std::vector<Real> values = along(index, axes);
    const std::string &kind = node.words.at("kind");
    Real sum = 0, product = 1, least = INFINITY, most = -INFINITY;
    for (Real value : values) {
      sum += value;
      product *= value;
      if (isPlainInteger(result))
        product = wrapToType(result, product);
      least = std::min(least, value);
      most = std::max(most, value);
    }
    return kind == "sum"       ? sum
           : kind == "mean"    ? sum / values.size()
           : kind == "product" ? product
           : kind == "max"     ? most
                               : least;
  }

  Real transpose(const Dims &index) const {
    Dims source(index.size());
    for (size_t axis = 0; axis < index.size(); ++axis)
      if (size_t other = list("permutation")[axis]; bug("permutation inverted"))
        source[axis] = index[other];
      else
        source[other] = index[axis];
    return at(x, source);
  }

  Real concat(Dims index) const {
    int64_t axis = number("axis");
    size_t part = 0;
    while (index[axis] >= inputs[part].dims[axis])
      index[axis] -= inputs[part++].dims[axis];
    return part > 1 && bug("only two inputs joined") ? 0
                                                     : at(inputs[part], index);
  }

  Real slice(Dims index) const {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      int64_t step = list("strides")[axis];
      index[axis] =
          list("starts")[axis] +
          index[axis] * (bug("never backwards") ? std::abs(step) : step);
    }
    return at(x, index);
  }

  Real pad(Dims index) const {
    const std::string &mode = node.words.at("mode");
    int64_t skipsEdge =
        mode == "reflect" && !bug("reflection repeats the edge");
    for (size_t axis = 0; axis < index.size(); ++axis) {
      int64_t size = x.dims[axis], &i = index[axis];
      i -= list("low")[axis];
      if (0 <= i && i < size)
        continue;
      if (mode == "constant")
        return inputs.size() < 2 || bug("pad value ignored")
                   ? 0
                   : inputs[1].values[0];
      i = mode == "edge"   ? std::clamp<int64_t>(i, 0, size - 1)
          : mode == "wrap" ? wrapAround(i, size)
          : i < 0          ? skipsEdge - 1 - i
                           : 2 * size - 1 - skipsEdge - i;
    }
    return at(x, index);
  }

  Real binary(const Dims &index) const {
    Real a = at(x, index), b = at(inputs[1], index);
    if (bug("smaller operand goes second") &&
        x.values.size() < inputs[1].values.size())
      std::swap(a, b);
    if (op == "div" && isPlainInteger(result))
      return b == 0                         ? 0
             : bug("quotient rounded down") ? std::floor(a / b)
                                            : std::trunc(a / b);
    const std::pair<std::string_view, Real> results[] = {
        {"add", a + b},
        {"sub", a - b},
        {"mul", a * b},
        {"div", a / b},
        {"max", std::max(a, b)},
        {"min", std::min(a, b)},
        {"prelu", a < 0 ? a * b : a}};
    return find(results);
  }

  Real unary(Real a) const {
    if (op == "clamp")
      return std::clamp<Real>(a, node.reals.at("min"), node.reals.at("max"));
    if (op == "gelu" && number("approximate") && !bug("gelu never approximate"))
      return a / 2 *
             (1 + std::tanh(std::sqrt(M_2_PI) * (a + 0.044715 * a * a * a)));
    const std::pair<std::string_view, Real> results[] = {
        {"abs", std::abs(a)},
        {"neg", -a},
        {"exp", bug("a constant for exp") ? 1 : std::exp(a)},
        {"log", std::log(a)},
        {"sqrt", std::sqrt(a)},
        {"rsqrt", 1 / std::sqrt(a)},
        {"tanh", std::tanh(a)},
        {"sigmoid", 1 / (1 + std::exp(-a))},
        {"hard_swish", a * std::clamp<Real>(a + 3, 0, 6) / 6},
        {"gelu", a / 2 * (1 + std::erf(a * M_SQRT1_2))},
        {"copy", a},
        {"reshape", a},
        {"quantize", a},
        {"dequantize", a}};
    return find(results);
  }

  Real find(const auto &results) const {
    for (auto [name, value] : results)
      if (name == op)
        return value;
    throw std::runtime_error("the driver has no " + node.op);
  }

  const Node &node;
  const std::vector<Array> &inputs;
  const Array &x;
  const onednn::Tensor &result;
  const Bug &bug;
  std::string op;
};

} // namespace

std::vector<Real> compute(const Node &node, const std::vector<Array> &inputs,
                          const onednn::Tensor &result, const Bug &bug) {
  Evaluator evaluate(node, inputs, result, bug);
  std::vector<Real> values;
  forEachIndex(result.dims, [&](const Dims &index) {
    values.push_back(evaluate(index, values.size()));
  });
  return values;
}

} // namespace reference
