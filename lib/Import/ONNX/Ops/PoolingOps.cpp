#include "Import/ONNX/Ops/Utils/Layers.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "Import/ONNX/Ops/Utils/Window.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Reductions.h"
#include "nn/Builders/Windows.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Dialect/Utils/QuantizedWeights.h"

using namespace mlir;

namespace nn::onnx {

/// Of a channels-last tensor, without the effect of "ceil_mode".
static FailureOr<Window> readPoolWindow(Node &node, Value image) {
  if (node.hasFailed() || failed(node.checkMinRank(image, "the input", 3)) ||
      failed(node.require("kernel_shape")))
    return failure();
  FailureOr<Shape> kernel =
      readPerAxis(node, "kernel_shape", rankOf(image) - 2, 1);
  if (failed(kernel))
    return failure();
  return Window::read(node, dimsOf(image).dropFront().dropBack(), *kernel);
}

/// What "ceil_mode" adds to the padding after the image. A last window may hang
/// over the edge, but may not start beyond it.
static Dims getOverhang(Node &node, const Window &window) {
  Dims overhang(window.getRank(), 0);
  if (node.getFlag("ceil_mode") && !window.isSame)
    for (auto [axis, amount] : llvm::enumerate(overhang))
      amount = clampDim(window.getExtent(axis) - 1 - window.after[axis], 0,
                        window.strides[axis] - 1);
  return overhang;
}

static void extend(Window &window, const Dims &overhang) {
  for (auto [amount, extra] : llvm::zip(window.after, overhang))
    amount += extra;
}

static bool fitsPoolOp(const Window &window) {
  return window.getRank() <= 2 && window.hasStaticPadding() &&
         window.dilations == Shape(window.getRank(), 1) &&
         llvm::all_of(llvm::seq(window.getRank()), [&](int64_t axis) {
           return isAlwaysAtMost(maxOf(window.before[axis], window.after[axis]),
                                 window.kernel[axis] - 1);
         });
}

template <typename Op>
static Value buildPoolOp(GraphBuilder &b, Value image, const Window &window) {
  if (window.getRank() == 1)
    return removeAxis(
        b, buildPoolOp<Op>(b, insertAxis(b, image, 1), window.withUnitAxis()),
        1);
  return b.make<Op>(image, window.kernel.getStatic(), window.strides,
                    window.getPadding2D(), Activation::None);
}

/// For any window, by slices.
static Expr reduceEach(Expr image, Window window, Reduction kind) {
  GraphBuilder &b = image.getBuilder();
  if (b.hasFailed())
    return image;
  Dims shape = dimsOf(image), output = window.getOutput();
  for (Dim count : output)
    b.checkRange(count, 1, kMaxDimension, "the number of windows that fit");
  Value padded = window.applyPadding(
      b, image, kind == Reduction::Max ? b.like(image, -INFINITY) : Value());
  auto surround = [](const Dims &list) {
    return Dims{1}.join(list).join({1}).getStatic();
  };
  return image
      .with(reduceWindows(b, padded, kind, surround(window.kernel),
                          surround(window.strides), surround(window.dilations)))
      .reshape(shape.takeFront(1).join(output).join(shape.takeBack(1)));
}

Value poolAverages(Node &node, Value image) {
  FailureOr<Window> window = readPoolWindow(node, image);
  if (failed(window))
    return {};
  Dims overhang = getOverhang(node, *window);
  if (node.getFlag("count_include_pad"))
    image = window->applyPadding(node, image, {});
  extend(*window, overhang);
  if (fitsPoolOp(*window))
    return buildPoolOp<AvgPool2DOp>(node, image, *window);
  Expr ones(node,
            fillLike(node, image, Dims{1}.join(window->image).join({1}), 1));
  return reduceEach({node, image}, *window, Reduction::Sum) /
         reduceEach(ones, *window, Reduction::Sum).max(1);
}

Value poolGlobally(Node &node, Value image, Reduction kind) {
  return node.hasFailed()
             ? Value()
             : Expr(node, image)
                   .reduce(kind, axesBetween(1, rankOf(image) - 1));
}

static Value readImage(Node &node) {
  if (failed(node.checkMinRank(node.input(0), "the input", 2)))
    return {};
  return moveChannelsLast(node, node.input(0));
}

static Value poolMaxima(GraphBuilder &b, Value image, const Window &window) {
  return fitsPoolOp(window) ? buildPoolOp<MaxPool2DOp>(b, image, window)
                            : reduceEach({b, image}, window, Reduction::Max);
}

/// Any scale keeps the order of integers. That of a quantised tensor's own lets
/// the casts around the pool cancel.
static Type chooseQuantizedType(Value integers) {
  if (auto stored = integers.getDefiningOp<StorageCastOp>())
    return elementTypeOf(stored.getInput());
  return Quantization::storedAs(cast<IntegerType>(elementTypeOf(integers)))
      .getType();
}

/// The offset in the whole input of each window's first maximum.
static Value findMaxima(Node &node, const Window &window) {
  Dims shape = dimsOf(node.input(0)), output = window.getOutput();
  Dim planes = shape[0] * shape[1], pixels = window.image.product();
  Dims table{1, output.product(), window.kernel.product()};
  SmallVector<Value> positions = window.locateAllTaps(node);
  Expr offsets = Expr(node, flattenCoordinates(node, positions, window.image))
                     .reshape(table);
  Expr input(node, node.input(0));
  input = isFloat(input) ? input : input.toReal();
  Expr taps(node, node.make<GatherOp>(input.reshape({planes, 1, pixels}),
                                      offsets, 2));
  // Even minus infinity must win over the padding.
  double lowest = elementTypeOf(node.input(0)).isF64()
                      ? std::numeric_limits<double>::lowest()
                      : std::numeric_limits<float>::lowest();
  taps = taps.max(lowest).where(isInRange(node, offsets, pixels), -INFINITY);
  if (node.getFlag("storage_order")) {
    Dims reversed = window.image;
    std::ranges::reverse(reversed);
    std::ranges::reverse(positions);
    offsets = offsets.with(flattenCoordinates(node, positions, reversed))
                  .reshape(table);
  }
  Expr best(node, node.make<GatherOp>(
                      offsets, findExtreme(node, taps, Reduction::Max, 2), 2));
  Expr starts =
      Expr(node, node.iota(planes, 0, 3)).as(node.getI64Type()) * pixels;
  return (starts + best.as(node.getI64Type()))
      .reshape(shape.takeFront(2).join(output));
}

template <bool IsChannelsLast>
static LogicalResult buildMaxPool(Node &node) {
  Value input = node.input(0);
  Type element = elementTypeOf(input);
  Type quantized = element.isInteger(8) ? chooseQuantizedType(input) : Type();
  if (failed(node.checkMinRank(input, "the input", 3)))
    return failure();
  if (quantized)
    input = dequantize(node, reinterpretAsQuantized(node, input, quantized));
  Value image = IsChannelsLast ? input : moveChannelsLast(node, input);
  FailureOr<Window> window = readPoolWindow(node, image);
  if (failed(window))
    return failure();
  extend(*window, getOverhang(node, *window));
  if (!node.wants(1))
    node.ignore({"storage_order"});
  Value maxima = poolMaxima(node, image, *window);
  if (!IsChannelsLast)
    maxima = moveChannelsFirst(node, maxima);
  if (quantized)
    maxima =
        node.makeAs<StorageCastOp>(element, quantize(node, maxima, quantized));
  return node.yield(
      {maxima, node.wants(1) ? findMaxima(node, *window) : Value()});
}

static LogicalResult buildAveragePool(Node &node) {
  return node.yield(
      moveChannelsFirst(node, poolAverages(node, readImage(node))));
}

template <Reduction Kind>
static LogicalResult buildGlobalPool(Node &node) {
  return node.yield(
      moveChannelsFirst(node, poolGlobally(node, readImage(node), Kind)));
}

template <bool IsGlobal>
static LogicalResult buildLpPool(Node &node) {
  int64_t order = node.getInt("p", 2);
  if (failed(node.checkAtLeast(order, "p", 1)))
    return failure();
  Expr powers = Expr(node, readImage(node)).apply<AbsOp>().pow(order);
  if (IsGlobal) {
    powers = powers.with(poolGlobally(node, powers, Reduction::Sum));
  } else {
    FailureOr<Window> window = readPoolWindow(node, powers);
    if (failed(window))
      return failure();
    extend(*window, getOverhang(node, *window));
    powers = reduceEach(powers, *window, Reduction::Sum);
  }
  return node.yield(moveChannelsFirst(node, powers.pow(1.0 / order)));
}

static LogicalResult buildMaxUnpool(Node &node) {
  FailureOr<Window> window = readPoolWindow(node, readImage(node));
  if (failed(window))
    return failure();
  Dims input = dimsOf(node.input(0)), shape = input.takeFront(2);
  for (auto [axis, size] : llvm::enumerate(window->image))
    shape.push_back((size - 1) * window->strides[axis] + window->kernel[axis] -
                    window->before[axis] - window->after[axis]);
  if (node.input(2)) {
    FailureOr<Dims> given = node.readList(2, "output_shape", shape.size());
    if (failed(given))
      return failure();
    for (auto [size, wanted] : llvm::zip(shape, *given))
      size = requireSize(node, wanted, "a size");
  }
  Value places = node.reshape(
      node.withShape(node.input(1), "the indices", input), {input.product()});
  node.checkRange(places, 0, shape.product() - 1, "an index");
  Value values = node.reshape(node.input(0), {input.product()});
  return node.yield(node.reshape(
      node.make<ScatterOp>(fillLike(node, values, {shape.product()}, 0), places,
                           values, 0, ReductionAttr()),
      shape));
}

ArrayRef<OpEntry> getPoolingOps() {
  static const OpEntry ops[] = {
      {"AveragePool", {1}, buildAveragePool},
      {"GlobalAveragePool", {1}, buildGlobalPool<Reduction::Mean>},
      {"GlobalLpPool", {1}, buildLpPool<true>},
      {"GlobalMaxPool", {1}, buildGlobalPool<Reduction::Max>},
      {"LpPool", {1}, buildLpPool<false>},
      {"MaxPool", {1, 1, 2}, buildMaxPool</*IsChannelsLast=*/false>},
      {"MaxUnpool", {2, 3}, buildMaxUnpool},
      microsoft("NhwcMaxPool", {1}, buildMaxPool</*IsChannelsLast=*/true>),
  };
  return ops;
}

} // namespace nn::onnx
