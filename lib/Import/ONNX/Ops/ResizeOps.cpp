// The sizes and scales of a Resize. Resampler.cpp has its arithmetic.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Resampler.h"

using namespace mlir;

namespace nn::onnx {

/// A fraction that gives the same sizes as `scale` does in float32, so that a
/// dynamic size can stay an expression.
static std::optional<std::pair<int64_t, int64_t>> findFraction(float scale) {
  constexpr int64_t maxTerm = 1024, maxComparedSize = 1 << 14;
  for (int64_t divisor = 1; divisor <= maxTerm && scale <= maxTerm; ++divisor) {
    int64_t factor = std::llround(scale * divisor);
    if (static_cast<float>(factor) / divisor == scale &&
        llvm::all_of(llvm::seq(maxComparedSize), [&](int64_t size) {
          return static_cast<int64_t>(size * scale) == size * factor / divisor;
        }))
      return std::pair(factor, divisor);
  }
  return std::nullopt;
}

static Dim readSize(Node &node, Expr real) {
  FailureOr<Dims> size = node.readDims(real.as(node.getI64Type()));
  return succeeded(size) ? size->front() : 0;
}

/// Exporters join constant scales for the batch and channels to computed ones,
/// and those axes need no work if that is seen.
static Expr getElement(Expr list, int64_t index) {
  if (auto joined = list ? list.getDefiningOp<ConcatOp>() : nullptr) {
    int64_t rest = index;
    for (Value part : joined.getInputs()) {
      if (!dimsOf(part).isStatic())
        break;
      if (rest < shapeOf(part)[0])
        return list.with(part).at(0, rest);
      rest -= shapeOf(part)[0];
    }
  }
  return list.at(0, index);
}

static void applyScale(Node &node, ResizedAxis &axis, Expr scale) {
  node.check((scale > 0) & (scale < INFINITY),
             "a scale must be above 0 and finite");
  if (node.hasFailed())
    return;
  auto known = readConstant(scale);
  auto fraction = known ? findFraction(known->front()) : std::nullopt;
  axis.scale = scale;
  axis.to = fraction ? floorDiv(axis.from * fraction->first, fraction->second)
                     : readSize(node, scale * axis.from);
  axis.isExact =
      fraction && axis.to * fraction->second == axis.from * fraction->first;
}

static LogicalResult applySizes(Node &node, const Resampler &resampler,
                                ArrayRef<ResizedAxis *> axes) {
  FailureOr<Dims> sizes = node.readList(3, "sizes", axes.size());
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  if (failed(sizes))
    return failure();
  for (auto [axis, size] : llvm::zip(axes, *sizes)) {
    node.checkRange(size, 0, kMaxDimension, "a size");
    axis->to = size;
    axis->scale = resampler.toReal(size) / axis->from;
  }
  if (policy == "stretch" || axes.empty())
    return success();
  Expr common = axes.front()->scale;
  for (ResizedAxis *axis : axes)
    common = policy == "not_larger" ? common.min(axis->scale)
                                    : common.max(axis->scale);
  for (ResizedAxis *axis : axes)
    *axis = {axis->from, readSize(node, common * axis->from + 0.5), common,
             /*isExact=*/false};
  return success();
}

/// Exporters write an empty tensor for an input that they leave out.
static Value getIfGiven(Node &node, size_t index) {
  Value input = node.input(index);
  return input && dimsOf(input).product() != 0 ? input : Value();
}

static Value getScales(Node &node) {
  if (node.getOpName() == "Resize" && node.getOpset() >= 11)
    return getIfGiven(node, 2);
  SmallVector<float> scales = node.getFloats("scales");
  return scales.empty() ? getIfGiven(node, 1)
                        : node.floats(scales.size(), scales);
}

static void applyRegion(Node &node, const Resampler &resampler,
                        ArrayRef<ResizedAxis *> axes) {
  int64_t count = std::ssize(axes);
  Value given = getIfGiven(node, 1);
  if (!given) {
    node.error() << "needs 'roi' for tf_crop_and_resize";
    return;
  }
  Expr region = resampler.toReal(node.withShape(given, "roi", {2 * count}));
  auto known = region ? readConstant(region) : std::nullopt;
  for (auto [index, axis] : llvm::enumerate(axes)) {
    if (known && (*known)[index] == 0 && (*known)[count + index] == 1 &&
        axis->isUnchanged())
      continue;
    axis->start = region.at(0, index);
    axis->end = region.at(0, count + index);
  }
}

static LogicalResult buildResize(Node &node) {
  Expr input(node, node.input(0));
  Resampler resampler(node);
  FailureOr<Shape> listed = node.resolveAxes(
      node.getInts("axes", axesBetween(0, rankOf(input))), rankOf(input));
  if (failed(listed))
    return failure();
  SmallVector<ResizedAxis> all;
  for (Dim size : dimsOf(input))
    all.push_back({size, size, resampler.toReal(Dim(1)), /*isExact=*/true});
  auto axes =
      llvm::map_to_vector(*listed, [&](int64_t axis) { return &all[axis]; });

  Value scales = getScales(node);
  if (!scales == !getIfGiven(node, 3))
    return node.error() << "needs either 'scales' or 'sizes'";
  if (scales) {
    // It is for sizes.
    node.ignore({"keep_aspect_ratio_policy"});
    Expr list(node, node.withShape(scales, "scales", {std::ssize(axes)}));
    for (auto [index, axis] : llvm::enumerate(axes)) {
      applyScale(node, *axis, getElement(list, index));
      axis->scale = resampler.toReal(axis->scale);
    }
  } else if (failed(applySizes(node, resampler, axes))) {
    return failure();
  }
  if (resampler.crops())
    applyRegion(node, resampler, axes);
  else
    node.ignoreInput(1);
  return node.hasFailed() ? failure()
                          : node.yield(Value(resampler.resize(input, all)));
}

ArrayRef<OpEntry> getResizeOps() {
  static const OpEntry ops[] = {
      {"Resize",
       {1, 4},
       buildResize,
       Floats::Wide,
       "The nearest pixel is found in float32, as in ONNX Runtime"},
      {"Upsample", {1, 2}, buildResize},
  };
  return ops;
}

} // namespace nn::onnx
