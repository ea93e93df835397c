// The cases of each op. A parameter's first value is the plainest one. Heights
// and widths differ wherever they can, so that no swap goes unseen.

#include "CaseBuilder.h"

using namespace mlir;
using namespace nn;
using namespace nn::conformance;

constexpr Interval kPositive{0.25, 9};

static void activation(CaseBuilder &c) {
  c.word("activation", "activation", {"none", "relu", "relu1", "relu6"});
}

static void padding(CaseBuilder &c, std::vector<Shape> more = {}) {
  more.insert(more.begin(),
              {{0, 0, 0, 0}, {1, 1, 1, 1}, {0, 1, 0, 1}, {2, 0, 1, 2}});
  c.integers("padding", more);
}

static void strides(CaseBuilder &c) {
  c.integers("strides", {{1, 1}, {2, 2}, {2, 1}, {1, 3}});
}

/// At least as high and wide as `reach`.
static Dims image(CaseBuilder &c, int64_t channels,
                  const Shape &reach = {1, 1}) {
  return {c.axis("batch", {1, 3}),
          c.axis("height", {std::max<int64_t>(reach[0], 8)}),
          c.axis("width", {std::max<int64_t>(reach[1], 11)}), channels};
}

/// Of every rank up to 5, the first of which is 3.
static Dims anyShape(CaseBuilder &c, int64_t leastRank = 0) {
  std::vector<int64_t> ranks{3, 2, 4, 5, 1, 0};
  std::erase_if(ranks, [&](int64_t rank) { return rank < leastRank; });
  int64_t rank = c.pick("rank", ranks);
  Dims shape;
  for (int64_t axis : llvm::seq(rank)) {
    std::string name = "axis " + std::to_string(axis);
    shape.push_back(axis + 1 < rank ? c.axis(name, {2 + axis % 3})
                                    : c.size("last axis", {5, 16, 67}));
  }
  return shape;
}

static int64_t anyAxis(CaseBuilder &c, const Dims &shape) {
  int64_t last = std::ssize(shape) - 1;
  return c.integer("axis", {last, 0, last / 2});
}

static void contract(CaseBuilder &c, const Dims &input, const Dims &filter,
                     int64_t channelAxis, int64_t depth) {
  activation(c);
  SmallVector<Value> operands{c.input(input)};
  c.addWeights(operands, filter, channelAxis, depth);
  if (c.isPlainInteger())
    c.applyAs(c.b.getI32Type(), operands);
  else if (c.claim.element.isInteger() && c.whether("real result"))
    c.applyAs(c.b.getF32Type(), operands);
  else
    c.apply(operands, Interval{-12, 10});
}

/// The filter's size, and how far it reaches.
static std::pair<Shape, Shape> convolutionWindow(CaseBuilder &c) {
  strides(c);
  padding(c);
  Shape dilations = c.integers("dilations", {{1, 1}, {2, 2}, {1, 3}});
  Shape window = c.filterSize({{3, 3}, {1, 1}, {5, 5}, {7, 7}, {2, 4}});
  Shape reach = window;
  for (auto [size, dilation] : llvm::zip(reach, dilations))
    size *= dilation;
  return {window, reach};
}

static void conv2d(CaseBuilder &c) {
  auto [window, reach] = convolutionWindow(c);
  int64_t groups = c.groups({1, 2, 3}), depth = c.size("channels", {3, 1, 16});
  int64_t outputs = c.size("outputs", {5, 16, 19}) * groups;
  contract(c, image(c, groups * depth, reach),
           {outputs, window[0], window[1], depth}, 0,
           window[0] * window[1] * depth);
}

static void depthwiseConv2d(CaseBuilder &c) {
  auto [window, reach] = convolutionWindow(c);
  int64_t channels = c.groups({5, 1, 16, 19});
  int64_t outputs = channels * c.pick<int64_t>("multiplier", {1, 3});
  contract(c, image(c, channels, reach), {1, window[0], window[1], outputs}, 3,
           window[0] * window[1]);
}

static void transposeConv2d(CaseBuilder &c) {
  strides(c);
  padding(c, {{0, -1, -2, 1}});
  Shape window = c.filterSize({{3, 3}, {1, 1}, {2, 4}});
  int64_t depth = c.size("channels", {3, 16});
  contract(c, image(c, depth),
           {c.size("outputs", {5, 16}), window[0], window[1], depth}, 0,
           window[0] * window[1] * depth);
}

static void matmul(CaseBuilder &c) {
  auto [left, right] = c.pick<std::pair<Dims, Dims>>(
      "batches",
      {{{}, {}}, {{3}, {}}, {{3}, {3}}, {{}, {2}}, {{2, 1}, {1, 3}}});
  int64_t depth = c.size("depth", {7, 1, 16, 131});
  int64_t columns = c.size("columns", {5, 1, 16, 35});
  bool isTransposed = c.flag("transpose_rhs");
  right.append(
      {isTransposed ? columns : depth, isTransposed ? depth : columns});
  contract(c, left.join({c.axis("rows", {4, 1, 17}), depth}), right,
           std::ssize(right) - 1 - isTransposed, depth);
}

static void pool(CaseBuilder &c) {
  strides(c);
  padding(c);
  activation(c);
  Shape window = c.integers(
      "window", {c.filterSize({{3, 3}, {2, 2}, {1, 1}, {3, 5}, {8, 11}})});
  window.resize(2);
  c.apply(c.input(image(c, c.size("channels", {3, 16, 19}), window)));
}

/// Two operands that broadcast in each way.
static SmallVector<Value> pair(CaseBuilder &c, Interval left, Interval right) {
  Dims whole = anyShape(c), row = whole.takeBack(!whole.empty());
  Dims column = whole.dropBack(row.size()).join(Dims(row.size(), 1));
  auto [first, second] = c.pick<std::pair<Dims, Dims>>(
      "broadcast",
      {{whole, whole}, {whole, row}, {whole, {}}, {row, whole}, {column, row}});
  Value x = c.input(first, left), y = c.operand("the other", second, right);
  return c.whether("swapped") && left.low <= 0 && right.low <= 0
             ? SmallVector{y, x}
             : SmallVector{x, y};
}

static Interval otherRange(CaseBuilder &c) {
  return c.isPlainInteger() ? c.getUsualRange() : Interval{-3, 2};
}

static void binary(CaseBuilder &c) {
  c.apply(pair(c, c.getUsualRange(), otherRange(c)), Interval{-12, 10});
}

static void arithmetic(CaseBuilder &c) {
  activation(c);
  binary(c);
}

/// Only integers have a result for a divisor of 0.
static void divide(CaseBuilder &c) {
  if (c.claim.op == DivOp::getOperationName())
    activation(c);
  c.apply(pair(c, c.getUsualRange(),
               c.isPlainInteger() ? Interval{-5, 5} : Interval{0.5, 4}),
          Interval{-12, 10});
}

/// `low` and `high` are the range of a quantised result.
template <int low, int high>
static void unary(CaseBuilder &c) {
  c.apply(c.input(anyShape(c)), Interval{low, high});
}

template <int low, int high>
static void unaryOfPositive(CaseBuilder &c) {
  c.apply(c.input(anyShape(c), kPositive), Interval{low, high});
}

static void gelu(CaseBuilder &c) {
  c.flag("approximate");
  unary<-1, 9>(c);
}

static void clamp(CaseBuilder &c) {
  c.real("min", {0, -2, -INFINITY});
  c.real("max", {6, 3, INFINITY});
  c.apply(c.input(anyShape(c)));
}

template <int low, int high>
static void alongAxis(CaseBuilder &c) {
  Dims shape = anyShape(c, 1);
  anyAxis(c, shape);
  c.apply(c.input(shape), Interval{low, high});
}

static void layerNorm(CaseBuilder &c) {
  c.real("epsilon", {1e-5, 0.25});
  Dims shape = anyShape(c, 1), row = shape.takeBack(1);
  c.apply({c.input(shape), c.operand("the scale", row, {-2, 2}),
           c.operand("the bias", row, {-1, 3})},
          Interval{-6, 6});
}

static void reduce(CaseBuilder &c) {
  std::string kind =
      c.word("kind", "reduction", {"sum", "mean", "product", "max", "min"});
  Dims shape = anyShape(c, 1);
  int64_t last = std::ssize(shape) - 1;
  c.integers(
      "axes",
      {{last}, {0}, {1, 2}, {0, last}, llvm::to_vector(llvm::seq(last + 1))});
  bool mayOverflow = kind == "product" && !c.isPlainInteger();
  c.apply(
      c.input(shape, mayOverflow ? Interval{0.75, 1.25} : c.getUsualRange()),
      mayOverflow     ? Interval{0, 3}
      : kind == "sum" ? Interval{-40, 40}
                      : c.getUsualRange());
}

static void copy(CaseBuilder &c) { c.apply(c.input(anyShape(c))); }

static void reshape(CaseBuilder &c) {
  Dims shape = anyShape(c, 1);
  c.sizes("shape",
          c.pick<Dims>("shape", {{shape.product()},
                                 {shape.back(), shape.dropBack().product()},
                                 Dims{1}.join(shape)}));
  c.apply(c.input(shape));
}

static void transpose(CaseBuilder &c) {
  Shape permutation = c.integers("permutation", {{1, 0},
                                                 {0, 2, 1},
                                                 {2, 0, 1},
                                                 {0, 3, 1, 2},
                                                 {0, 2, 3, 1},
                                                 {3, 2, 1, 0},
                                                 {0, 3, 1, 4, 2}});
  Dims shape;
  for (int64_t axis : llvm::seq<int64_t>(permutation.size()))
    shape.push_back(c.axis("axis " + std::to_string(axis), {2 + axis}));
  c.apply(c.input(shape));
}

static void concat(CaseBuilder &c) {
  Dims shape = anyShape(c, 1);
  size_t axis = std::min<size_t>(anyAxis(c, shape), shape.size() - 1);
  SmallVector<Value> parts{c.input(shape)};
  for (int64_t i : llvm::seq(c.pick<int64_t>("further inputs", {1, 3}))) {
    shape[axis] = c.size("further size", {3}) + i;
    parts.push_back(c.operand("a part", shape, c.getUsualRange()));
  }
  c.apply(parts);
}

static void slice(CaseBuilder &c) {
  Dims shape = anyShape(c, 1), starts, sizes, steps;
  int64_t step = c.pick<int64_t>("step", {1, 2, -1, -2});
  int64_t margin = c.pick<int64_t>("margin", {1, 0});
  for (Dim size : shape) {
    starts.push_back(step > 0 ? margin : size - 1 - margin);
    sizes.push_back(ceilDiv(size - margin, std::abs(step)));
    steps.push_back(step);
  }
  c.sizes("starts", starts);
  c.sizes("sizes", sizes);
  c.sizes("strides", steps);
  c.apply(c.input(shape));
}

static void pad(CaseBuilder &c) {
  std::string mode = c.word(
      "mode", "pad_mode", {"constant", "reflect", "symmetric", "edge", "wrap"});
  Dims shape = anyShape(c, 1), low(shape.size(), 1), high(shape.size(), 0);
  low.back() = c.pick<int64_t>("before", {2, 0});
  high.back() = 3;
  if (c.whether("after the first axis"))
    high.front() = minOf(shape.front(), 1);
  c.sizes("low", low);
  c.sizes("high", high);
  SmallVector<Value> operands{c.input(shape)};
  if (mode == "constant" && c.whether("a value"))
    operands.push_back(c.operand("the value", {}, c.getUsualRange()));
  c.apply(operands);
}

static Type anyStorage(CaseBuilder &c) {
  return c.pick<Type>("storage", {c.b.getI8Type(),
                                  c.b.getIntegerType(8, /*isSigned=*/false),
                                  c.b.getI16Type()});
}

static void toLevels(CaseBuilder &c) {
  if (c.claim.element.isF32())
    c.applyAs(c.getQuantizedType(anyStorage(c), {-5, 8}), c.input(anyShape(c)));
}

static void fromLevels(CaseBuilder &c) { c.finishWith(c.input(anyShape(c))); }

// The ops below are not in the portable graph, so only built-in drivers get
// them.

static void power(CaseBuilder &c) {
  c.apply(pair(c, kPositive, {-2, 3}), Interval{0, 30});
}

static void shift(CaseBuilder &c) {
  c.apply(pair(c, c.getUsualRange(), {-1, 70}));
}

static void compare(CaseBuilder &c) {
  c.word("comparison", "comparison", {"eq", "ne", "lt", "le", "gt", "ge"});
  c.applyAs(c.b.getI1Type(), pair(c, {-3, 3}, {-3, 3}));
}

static Type anyPlainType(CaseBuilder &c) {
  return c.pick<Type>("other type",
                      {c.b.getF32Type(), c.b.getI32Type(), c.b.getI64Type(),
                       c.b.getIntegerType(8, /*isSigned=*/false),
                       c.b.getI1Type(), c.b.getF16Type()});
}

static void select(CaseBuilder &c) {
  Dims shape = anyShape(c);
  Type type = anyPlainType(c);
  c.applyAs(type, {c.input(shape), c.inputOf(type, shape, {0, 9}),
                   c.inputOf(type, {}, {0, 9})});
}

static void convert(CaseBuilder &c) {
  c.applyAs(anyPlainType(c), c.input(anyShape(c)));
}

static void storageCast(CaseBuilder &c) {
  if (c.isPlainInteger() && c.claim.element.getIntOrFloatBitWidth() == 8)
    c.applyAs(c.getQuantizedType(c.claim.element, {-5, 8}),
              c.input(anyShape(c)));
}

static void broadcast(CaseBuilder &c) {
  Dims shape = anyShape(c);
  c.sizes("shape", Dims{2}.join(shape).join({3}));
  c.apply(c.input(shape.join({1})));
}

static void resize(CaseBuilder &c) {
  c.word("interpolation", "interpolation", {"nearest", "linear"});
  c.word("sampling", "sampling", {"asymmetric", "align_corners", "half_pixel"});
  c.sizes("size", c.pick<Dims>("size", {{16, 22}, {5, 13}}));
  c.apply(c.input(image(c, c.size("channels", {3, 16}))));
}

/// Some are out of range.
static Value indices(CaseBuilder &c, const Dims &shape) {
  return c.inputOf(c.b.getIntegerType(c.pick<int>("index bits", {32, 64})),
                   shape, {-1, 5});
}

static void gather(CaseBuilder &c) {
  Dims shape = anyShape(c, 1);
  anyAxis(c, shape);
  c.apply({c.input(shape), indices(c, shape)});
}

static void scatter(CaseBuilder &c) {
  Dims shape = anyShape(c, 1);
  anyAxis(c, shape);
  if (c.whether("combines"))
    c.word("combine", "reduction", {"sum", "max", "min"});
  c.apply({c.input(shape), indices(c, shape), c.input(shape)});
}

static void topK(CaseBuilder &c) {
  c.integer("k", {1, 4});
  c.applyAs(c.b.getI32Type(), c.input(anyShape(c, 1)));
}

static void attention(CaseBuilder &c) {
  c.real("scale", {0.25});
  c.real("cap", {0, 2});
  Dim queries = c.axis("queries", {5, 1}), keys = c.axis("keys", {7, 40});
  if (c.whether("a window"))
    c.sizes("window", {-9, 1});
  int64_t depth = c.size("depth", {8, 19}),
          shared = c.pick<int64_t>("key heads", {2, 1});
  SmallVector<Value> operands{c.input({2, queries, depth}, {-2, 2}),
                              c.input({shared, keys, depth}, {-2, 2}),
                              c.input({shared, keys, 6})};
  if (c.whether("a mask"))
    operands.push_back(c.input({queries, keys}));
  c.apply(operands, c.getUsualRange());
}

Recipe nn::conformance::findRecipe(StringRef op) {
  op.consume_front("nn.");
  return llvm::StringSwitch<Recipe>(op)
      .Case("conv2d", conv2d)
      .Case("depthwise_conv2d", depthwiseConv2d)
      .Case("transpose_conv2d", transposeConv2d)
      .Case("matmul", matmul)
      .Cases({"max_pool2d", "avg_pool2d"}, pool)
      .Cases({"add", "sub", "mul"}, arithmetic)
      .Cases({"div", "rem"}, divide)
      .Cases({"max", "min", "prelu", "atan2", "and", "or", "xor"}, binary)
      .Cases({"abs", "neg", "floor", "ceil", "round"}, unary<-9, 9>)
      .Case("exp", unary<0, 20>)
      .Cases({"tanh", "sigmoid", "erf", "sin", "cos"}, unary<-1, 1>)
      .Cases({"hard_swish", "elu"}, unary<-1, 9>)
      .Cases({"log", "sqrt", "rsqrt"}, unaryOfPositive<-2, 3>)
      .Case("gelu", gelu)
      .Case("clamp", clamp)
      .Case("softmax", alongAxis<0, 1>)
      .Case("log_softmax", alongAxis<-16, 0>)
      .Case("cumsum", alongAxis<-40, 40>)
      .Case("layer_norm", layerNorm)
      .Case("reduce", reduce)
      .Case("copy", copy)
      .Case("reshape", reshape)
      .Case("transpose", transpose)
      .Case("concat", concat)
      .Case("slice", slice)
      .Case("pad", pad)
      .Case("quantize", toLevels)
      .Case("dequantize", fromLevels)
      .Case("pow", power)
      .Cases({"shift_left", "shift_right"}, shift)
      .Case("compare", compare)
      .Case("select", select)
      .Cases({"cast", "bitcast"}, convert)
      .Case("storage_cast", storageCast)
      .Case("broadcast", broadcast)
      .Case("resize", resize)
      .Case("gather", gather)
      .Case("scatter", scatter)
      .Case("top_k", topK)
      .Case("attention", attention)
      .Default(nullptr);
}
