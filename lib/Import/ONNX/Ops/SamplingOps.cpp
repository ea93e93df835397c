// Ops that read an image at computed points.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Window.h"
#include "nn/Builders/Interpolation.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn::onnx {

/// Mirrors about the centres of the outermost pixels, or else about their
/// edges.
static Expr reflect(Expr positions, Dim size, bool alignsCorners) {
  Dim period = 2 * (size - alignsCorners);
  Expr phase = positions.with(floorRemainder(positions.getBuilder(), positions,
                                             positions.with(period)));
  return phase.min(phase.with(period - !alignsCorners) - phase);
}

static LogicalResult buildGridSample(Node &node) {
  // Far outside any image, and still exact in float32.
  constexpr float maxCoordinate = 1 << 23;
  if (failed(node.checkMinRank(node.input(0), "the input", 3)) ||
      failed(node.checkRank(node.input(1), "the grid", rankOf(node.input(0)))))
    return failure();
  StringRef mode = node.getChoice(
      "mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  StringRef padding =
      node.getChoice("padding_mode", {"zeros", "border", "reflection"});
  bool alignsCorners = node.getFlag("align_corners");
  Dims shape = dimsOf(node.input(0)),
       output = dimsOf(node.input(1)).dropFront().dropBack();
  int64_t rank = std::ssize(output);
  Expr grid(node, node.withShape(node.input(1), "the grid",
                                 Dims{shape[0]}.join(output).join({rank})));
  grid = grid.reshape({shape[0], output.product(), rank});

  SmallVector<Taps> taps;
  for (auto [axis, size] : llvm::enumerate(shape.dropFront(2))) {
    Expr unit = grid.slice(2, rank - 1 - axis, 1) + 1;
    Expr points =
        alignsCorners ? unit * 0.5 * (size - 1) : (unit * size - 1) * 0.5;
    points = points.with(node.clamp(points, -maxCoordinate, maxCoordinate));
    Taps each = mode == "nearest"
                    ? Taps::at(points.apply<RoundOp>().toIndex())
                    : Taps::around(points, mode.ends_with("cubic")
                                               ? Filter::cubic(-0.75)
                                               : Filter::linear());
    if (padding == "reflection")
      each.positions = reflect(each.positions, size, alignsCorners);
    if (padding != "zeros")
      each.positions = each.positions.max(0).min(size - 1);
    taps.push_back(each);
  }
  Expr image(node, moveChannelsLast(node, node.input(0)));
  image = isFloat(node.input(0)) ? image : image.toReal();
  Expr result = sampleImage(image, output.product(), taps)
                    .reshape(Dims{shape[0]}.join(output).join({shape[1]}));
  return node.yield(
      moveChannelsFirst(node, result.as(elementTypeOf(node.input(0)))));
}

static LogicalResult buildAffineGrid(Node &node) {
  FailureOr<Dims> size = node.readList(1, "size");
  if (failed(size))
    return failure();
  if (size->size() != 4 && size->size() != 5)
    return node.error() << "needs 4 or 5 values in 'size', not "
                        << size->size();
  Dims image = size->dropFront(2);
  int64_t rank = std::ssize(image);
  Dim batch = size->front();
  Expr matrices(
      node, node.withShape(node.input(0), "theta", {batch, rank, rank + 1}));
  auto getColumn = [&](int64_t index) {
    return matrices.at(2, index).reshape(
        Dims{batch}.join(Dims(rank, 1)).join({rank}));
  };
  bool alignsCorners = node.getFlag("align_corners");
  Expr grid = getColumn(rank);
  for (auto [axis, count] : llvm::enumerate(image)) {
    Expr doubled = Expr(node, node.iota(count, 1 + axis, rank + 2))
                       .as(elementTypeOf(node.input(0))) *
                   2;
    Expr points = (alignsCorners ? doubled / maxOf(count - 1, 1)
                                 : (doubled + 1) / count) -
                  1;
    grid = grid + points * getColumn(rank - 1 - axis);
  }
  return node.yield(Value(grid));
}

/// The input at each tap of each output: [N, outputs, channels, taps].
static Expr sampleDeformed(Node &node, const Window &window, Dim channels,
                           int64_t groups) {
  Dim batch = dimsOf(node.input(0))[0], perGroup = floorDiv(channels, groups);
  Dims output = window.getOutput();
  Dim outputs = output.product(), count = window.kernel.product(),
      points = outputs * count;
  int64_t rank = window.getRank();
  // From [N, groups * taps * width, outputs...] to [N * groups, points, width].
  auto arrange = [&](size_t index, StringRef role, int64_t width) {
    Expr given(
        node, node.withShape(node.input(index), role,
                             Dims{batch, count * groups * width}.join(output)));
    return given.reshape({batch * groups, count * width, outputs})
        .transpose({0, 2, 1})
        .reshape({batch * groups, points, width});
  };
  Expr offsets = arrange(2, "the offsets", rank);
  SmallVector<Taps> taps;
  for (auto [axis, positions] : llvm::enumerate(window.locateAllTaps(node))) {
    Expr regular = Expr(node, positions)
                       .as(elementTypeOf(node.input(2)))
                       .broadcast(output.join(window.kernel))
                       .reshape({1, points, 1});
    taps.push_back(
        Taps::around(regular + offsets.slice(2, axis, 1), Filter::linear()));
  }
  Expr image(node,
             node.withShape(node.input(0), "the input",
                            Dims{batch, perGroup * groups}.join(window.image)));
  image = image.with(moveChannelsLast(
      node, image.reshape(Dims{batch * groups, perGroup}.join(window.image))));
  Expr samples = sampleImage(image, points, taps);
  if (node.input(4))
    samples = samples * arrange(4, "the mask", 1);
  return samples.reshape({batch, groups, outputs, count, perGroup})
      .transpose({0, 2, 1, 4, 3});
}

static LogicalResult buildDeformConv(Node &node) {
  int64_t groups = node.getInt("group", 1),
          offsetGroups = node.getInt("offset_group", 1);
  if (failed(node.checkMinRank(node.input(0), "the input", 3)) ||
      failed(
          node.checkRank(node.input(1), "the filter", rankOf(node.input(0)))) ||
      failed(node.checkAtLeast({groups, offsetGroups}, "group and offset_group",
                               1)))
    return failure();
  Value given = withStatedKernel(node, node.input(1));
  if (!given)
    return failure();
  Dims shape = dimsOf(node.input(0)), filter = dimsOf(given);
  FailureOr<Window> window =
      Window::read(node, shape.dropFront(2), filter.dropFront(2));
  if (failed(window))
    return failure();
  Dims output = window->getOutput();
  Dim depth = filter.dropFront().product();
  Expr samples =
      sampleDeformed(node, *window, filter[1] * groups, offsetGroups);
  samples = samples.reshape({shape[0] * output.product(), groups, depth})
                .transpose({1, 0, 2});
  Value weights =
      node.reshape(given, {groups, floorDiv(filter[0], groups), depth});
  Expr result(node,
              node.make<MatMulOp>(samples, weights, Value(),
                                  /*transposeRhs=*/true, Activation::None));
  result = result.transpose({1, 0, 2}).reshape(
      Dims{shape[0]}.join(output).join({filter[0]}));
  if (node.input(3))
    result = result + node.withShape(node.input(3), "the bias", {filter[0]});
  return node.yield(moveChannelsFirst(node, result));
}

ArrayRef<OpEntry> getSamplingOps() {
  static const OpEntry ops[] = {
      {"AffineGrid", {2}, buildAffineGrid},
      {"DeformConv", {3, 5}, buildDeformConv},
      {"GridSample", {2}, buildGridSample},
  };
  return ops;
}

} // namespace nn::onnx
