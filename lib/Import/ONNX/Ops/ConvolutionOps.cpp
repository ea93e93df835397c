#include "Import/ONNX/Ops/Utils/Layers.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "Import/ONNX/Ops/Utils/Window.h"
#include "nn/Builders/Indexing.h"
#include "nn/Dialect/Utils/QuantizedWeights.h"

using namespace mlir;

namespace nn::onnx {
namespace {
/// The input is [N, ..., C], and the filter [O, ..., C / groups].
struct Convolution {
  Value build(Node &b) const {
    if (b.hasFailed())
      return {};
    if (typeOf(filter).hasStaticShape() && typeOf(filter).getNumElements() > 0)
      return buildStatic(b);
    return multiplyPatches(b);
  }

  Value buildStatic(Node &b) const {
    if (window.getRank() == 2)
      return buildPlanar(b);
    if (window.getRank() > 2)
      return foldFirstAxis(b);
    Dims shape = dimsOf(filter);
    Convolution row{
        insertAxis(b, input, 1),
        reshapeWeights(b, filter, {shape[0], 1, shape[1], shape[2]}), bias,
        window.withUnitAxis(), groups};
    return removeAxis(b, row.build(b), 1);
  }

  Value buildPlanar(GraphBuilder &b) const {
    Type element = elementTypeOf(input).isInteger(16) ? b.getI32Type()
                                                      : elementTypeOf(input);
    Window rest = window;
    Value image =
        rest.hasStaticPadding() ? input : rest.applyPadding(b, input, {});
    Value result =
        groups > 1 && shapeOf(filter)[3] == 1
            ? b.makeAs<DepthwiseConv2DOp>(
                  element, image, transposeWeights(b, filter, {3, 1, 2, 0}),
                  bias, rest.strides, rest.dilations, rest.getPadding2D(),
                  Activation::None)
            : b.makeAs<Conv2DOp>(element, image, filter, bias, rest.strides,
                                 rest.dilations, rest.getPadding2D(),
                                 Activation::None);
    // This only gives the sizes their simplest form.
    return b.reshape(result, Dims{dimsOf(input)[0]}
                                 .join(window.getOutput())
                                 .join({dimsOf(filter)[0]}));
  }

  /// The axis's outputs become more images, and its taps more channels.
  Value foldFirstAxis(Node &b) const {
    Dims shape = dimsOf(input), weights = dimsOf(filter),
         output = window.getOutput();
    Dims plane = window.image.dropFront();
    Dim taps = weights[1], perGroup = weights.back();
    Value slabs = b.reshape(
        input, {shape[0], shape[1], plane.product() * groups, perGroup});
    slabs = b.transpose(take(b, slabs, window.locateTaps(b, 0), 1),
                        {0, 1, 3, 2, 4});
    slabs = b.reshape(slabs, Dims{shape[0] * output[0]}.join(plane).join(
                                 {shape.back() * taps}));
    Value folded = transposeWeights(
        b, filter, moveAxis(weights.size(), 1, weights.size() - 2));
    folded = reshapeWeights(b, folded,
                            Dims{weights[0]}
                                .join(window.kernel.dropFront())
                                .join({taps * perGroup}));
    Value result =
        Convolution{slabs, folded, bias, window.withoutFirstAxis(), groups}
            .build(b);
    return b.reshape(result, Dims{shape[0]}.join(output).join({weights[0]}));
  }

  /// For a filter of any shape: each output's taps are a row of a matrix.
  Value multiplyPatches(Node &b) const {
    Dims shape = dimsOf(input), weights = dimsOf(filter),
         output = window.getOutput();
    Dim rows = shape[0] * output.product(), taps = window.kernel.product(),
        perGroup = weights.back();
    Value pixels =
        b.reshape(input, {shape[0], window.image.product(), shape.back()});
    Value places = flattenCoordinates(b, window.locateAllTaps(b), window.image);
    Expr patches = Expr(b, take(b, pixels, places, 1))
                       .reshape({rows, taps, groups, perGroup})
                       .transpose({2, 0, 1, 3})
                       .reshape({groups, rows, taps * perGroup});
    Expr columns =
        Expr(b, filter)
            .reshape({groups, floorDiv(weights[0], groups), taps * perGroup})
            .transpose({0, 2, 1});
    Expr result(b, multiplyMatrices(b, patches, columns,
                                    elementTypeOf(input).isInteger(16)));
    result = result.transpose({1, 0, 2}).reshape(
        Dims{shape[0]}.join(output).join({weights[0]}));
    return bias ? result + b.withShape(bias, "the bias", {weights[0]}) : result;
  }

  Value input, filter, bias;
  Window window;
  int64_t groups;
};
} // namespace

/// Checks what all convolutions share, and reads their window.
static FailureOr<Window> readFilterWindow(Node &node, Value input,
                                          Value &filter, int64_t groups) {
  if (node.hasFailed() || failed(node.checkMinRank(input, "the input", 3)) ||
      failed(node.checkRank(filter, "the filter", rankOf(input))))
    return failure();
  filter = withStatedKernel(node, filter);
  if (!filter)
    return failure();
  Dims shape = dimsOf(filter), kernel = shape.dropFront(2);
  if (groups < 1 || isNeverEqual(floorMod(shape[0], groups), 0))
    return node.error() << "cannot divide the filter " << formatList(shape)
                        << " into " << groups << " groups";
  for (Dim size : kernel)
    node.checkRange(size, 1, kMaxDimension, "a size of the filter's kernel");
  return Window::read(node, dimsOf(input).dropFront(2), kernel);
}

static Value withChannels(Node &node, Value input, Dim channels) {
  Dims shape = dimsOf(input);
  shape[1] = channels;
  return node.withShape(input, "the input", shape);
}

Value convolve(Node &node, Value input, Value filter, Value bias) {
  int64_t groups = node.getInt("group", 1);
  FailureOr<Window> window = readFilterWindow(node, input, filter, groups);
  if (failed(window))
    return {};
  int64_t rank = rankOf(input);
  input = moveChannelsLast(
      node, withChannels(node, input, dimsOf(filter)[1] * groups));
  filter = transposeWeights(node, filter, moveAxis(rank, 1, rank - 1));
  return moveChannelsFirst(
      node, Convolution{input, filter, bias, *window, groups}.build(node));
}

static LogicalResult buildConv(Node &node) {
  return node.yield(
      convolve(node, node.input(0), node.input(1), node.input(2)));
}

/// Makes the window's padding what is cut from the full result. A negative
/// amount extends it.
static LogicalResult chooseCuts(Node &node, Window &window) {
  int64_t rank = window.getRank();
  FailureOr<Shape> extra = readPerAxis(node, "output_padding", rank, 0);
  Dims wanted = node.getInts("output_shape");
  if (failed(extra))
    return failure();
  if (std::ssize(wanted) == rank + 2)
    wanted = wanted.dropFront(2);
  if (!wanted.empty() && std::ssize(wanted) != rank)
    return node.error() << "needs " << rank << " values in 'output_shape', not "
                        << formatList(wanted);
  bool cutsLessFirst = node.getString("auto_pad") == "SAME_UPPER";
  for (auto [axis, size, stride] :
       llvm::enumerate(window.image, window.strides)) {
    if (!wanted.empty() || window.isSame) {
      Dim full = (size - 1) * stride + window.getExtent(axis) + (*extra)[axis];
      Dim excess = full - (wanted.empty() ? size * stride : wanted[axis]);
      window.before[axis] = floorDiv(maxOf(excess, 0) + !cutsLessFirst, 2);
      window.after[axis] = excess - window.before[axis];
    }
    window.after[axis] -= (*extra)[axis];
  }
  window.isSame = false;
  return success();
}

/// An ordinary convolution, by the mirrored filter, of the input with zeros
/// between its pixels.
static Value transposeByDilating(Node &b, Value image, Value filter, Value bias,
                                 Window window, int64_t groups) {
  Dims shape = dimsOf(filter), low{0}, high{0};
  Dim perGroup = floorDiv(shape[0], groups), taps = window.kernel.product();
  Expr mirrored = Expr(b, filter)
                      .reshape({groups, perGroup, shape[1], taps})
                      .slice(3, taps - 1, taps, -1);
  mirrored =
      mirrored.transpose({0, 2, 3, 1})
          .reshape(
              Dims{shape[1] * groups}.join(window.kernel).join({perGroup}));
  for (int64_t axis : llvm::seq(window.getRank())) {
    low.push_back(window.getExtent(axis) - 1 -
                  std::exchange(window.before[axis], 0));
    high.push_back(window.getExtent(axis) - 1 -
                   std::exchange(window.after[axis], 0));
  }
  image =
      dilate(b, image, Dims{1}.join(window.strides).join({1}).getStatic(), {});
  image = padOrCrop(b, image, low.join({0}), high.join({0}), {});
  if (b.hasFailed())
    return {};
  window.image = dimsOf(image).slice(1, window.getRank());
  window.strides.assign(window.getRank(), 1);
  return Convolution{image, mirrored, bias, window, groups}.build(b);
}

static LogicalResult buildConvTranspose(Node &node) {
  Value filter = node.input(1), bias = node.input(2);
  int64_t groups = node.getInt("group", 1);
  FailureOr<Window> window =
      readFilterWindow(node, node.input(0), filter, groups);
  if (failed(window) || failed(chooseCuts(node, *window)))
    return failure();
  Dims shape = dimsOf(filter);
  Value image =
      moveChannelsLast(node, withChannels(node, node.input(0), shape[0]));
  int64_t rank = window->getRank();
  if (groups > 1 || rank > 2 || shape.product().getStatic() < 1 ||
      !window->hasStaticPadding() || window->dilations != Shape(rank, 1))
    return node.yield(moveChannelsFirst(
        node, transposeByDilating(node, image, filter, bias, *window, groups)));

  if (rank == 1) {
    window = window->withUnitAxis();
    image = insertAxis(node, image, 1);
    filter = reshapeWeights(node, filter, {shape[0], shape[1], 1, shape[2]});
  }
  image = node.make<TransposeConv2DOp>(
      image, transposeWeights(node, filter, {1, 2, 3, 0}), bias,
      window->strides, window->getPadding2D(), Activation::None);
  return node.yield(
      moveChannelsFirst(node, rank == 1 ? removeAxis(node, image, 1) : image));
}

static LogicalResult buildCol2Im(Node &node) {
  FailureOr<Dims> image = node.readList(1, "image_shape");
  if (failed(image) || failed(node.checkRank(node.input(0), "the input", 3)))
    return failure();
  FailureOr<Dims> block = node.readList(2, "block_shape", image->size());
  if (failed(block))
    return failure();
  for (Dim size : image->join(*block))
    node.checkRange(size, 1, kMaxDimension, "a size of the image or block");
  FailureOr<Window> window = Window::read(node, *image, *block);
  if (failed(window))
    return failure();
  Dims shape = dimsOf(node.input(0));
  Dim taps = block->product(), blocks = window->getOutput().product();
  Dim channels = floorDiv(shape[1], taps);
  Expr columns(node, node.withShape(node.input(0), "the input",
                                    {shape[0], channels * taps, blocks}));
  Expr places(node,
              flattenCoordinates(node, window->locateAllTaps(node), *image));
  places = places.reshape({blocks, taps})
               .transpose({1, 0})
               .reshape({1, 1, taps * blocks});
  Value sums = node.make<ScatterOp>(
      fillLike(node, columns, {shape[0], channels, image->product()}, 0),
      places, columns.reshape({shape[0], channels, taps * blocks}), 2,
      node.getAttr<ReductionAttr>(Reduction::Sum));
  return node.yield(node.reshape(sums, Dims{shape[0], channels}.join(*image)));
}

ArrayRef<OpEntry> getConvolutionOps() {
  constexpr StringLiteral kSlow =
      "A filter of dynamic shape takes a slower way";
  static const OpEntry ops[] = {
      {"Conv", {2, 3}, buildConv, Floats::Wide, kSlow},
      {"ConvTranspose", {2, 3}, buildConvTranspose, Floats::Wide, kSlow},
      {"Col2Im", {3}, buildCol2Im},
  };
  return ops;
}

} // namespace nn::onnx
