#include "Resampler.h"

#include "Window.h"

#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

Resampler::Resampler(Node &node)
    : node(node), real(node.getF32Type()),
      antialiases(node.getFlag("antialias")),
      excludesOutside(node.getFlag("exclude_outside")),
      cubicSlope(node.getFloat("cubic_coeff_a", -0.75F)),
      extrapolation(node.getFloat("extrapolation_value")) {
  if (elementTypeOf(node.input(0)).isF64() &&
      node.getString("mode", "nearest") != "nearest")
    real = node.getF64Type();
  if (node.getOpName() == "Upsample" || node.getOpset() < 11) {
    mode =
        node.getChoice("mode", {"nearest", "linear", "bilinear"}) == "nearest"
            ? "nearest"
            : "linear";
    mapping = "asymmetric";
    return;
  }
  mode = node.getChoice("mode", {"nearest", "linear", "cubic"});
  mapping = node.getChoice("coordinate_transformation_mode",
                           {"half_pixel", "half_pixel_symmetric",
                            "pytorch_half_pixel", "align_corners", "asymmetric",
                            "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  rounding =
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"});
}

// In these types and in this order, as ONNX Runtime has it, so that ties fall
// the same way.
Expr Resampler::locate(const ResizedAxis &axis) const {
  Expr outputs = toReal(node.iota(axis.to));
  Expr from = toReal(axis.from), to = toReal(axis.to);
  if (mapping == "asymmetric")
    return outputs / axis.scale;
  if (mapping == "align_corners")
    return (outputs * (from - 1) / (to - 1)).where(to > 1, 0);
  if (crops()) {
    if (!axis.start)
      return outputs;
    Expr start(node, axis.start), end(node, axis.end);
    Expr points =
        start * (from - 1) + outputs * (end - start) * (from - 1) / (to - 1);
    return points.where(to > 1, (start + end) * 0.5 * (from - 1));
  }
  if (mapping == "half_pixel_symmetric") {
    Type wide = node.getF64Type();
    Expr shift = from * 0.5 * (to.with(1) - to / (from * axis.scale));
    return (shift.as(wide) + (outputs.as(wide) + 0.5) / axis.scale.as(wide) -
            0.5)
        .as(real);
  }
  Expr centres = (outputs + 0.5) / axis.scale;
  if (mapping == "tf_half_pixel_for_nn")
    return centres;
  return mapping == "pytorch_half_pixel" ? (centres - 0.5).where(to > 1, 0)
                                         : centres - 0.5;
}

Expr Resampler::roundToPixels(Expr points, const ResizedAxis &axis) const {
  // A point that is halfway misses it by the rounding of the scale.
  constexpr double slack = 1e-6;
  Expr down = points.apply<FloorOp>(), up = points.apply<CeilOp>();
  Expr pastHalf = points - down - 0.5;
  if (rounding == "round_prefer_floor")
    return up.where(pastHalf > slack, down);
  if (rounding == "round_prefer_ceil")
    return down.where(pastHalf < -slack, up);
  // Before there was a choice, shrinking rounded up.
  if (rounding.empty())
    return up.where(axis.scale < 1, down);
  return rounding == "floor" ? down : up;
}

Expr Resampler::interpolate(Expr input, int64_t index, Expr points,
                            const ResizedAxis &axis) const {
  Filter filter =
      mode == "linear" ? Filter::linear() : Filter::cubic(cubicSlope);
  // Against aliasing, the filter widens as much as the axis shrinks.
  Expr narrowing = antialiases ? axis.scale.min(1) : points.with(1);
  Expr radius = narrowing.with(Dim(filter.radius)) / narrowing;
  FailureOr<Dims> width = node.readDims((radius * 2).apply<CeilOp>().toIndex());
  if (failed(width))
    return input.with(Value());
  // An axis that shrinks to nothing would have no bound.
  Dim count = antialiases ? clampDim(width->front(), 1,
                                     2 * filter.radius * (axis.from + 1))
                          : width->front();
  points = points.expand(1);
  Expr positions =
      (points - radius).apply<FloorOp>() + 1 + toReal(node.iota(count, 1, 2));
  Expr weights = filter.weigh((positions - points) * narrowing);
  if (excludesOutside)
    weights = weights.where(isInRange(node, positions, axis.from), 0);
  if (excludesOutside || antialiases)
    weights = weights / weights.sum(1);
  if (node.hasFailed())
    return input.with(Value());

  Dims shape = dimsOf(input), taps{1, axis.to, count, 1};
  Value table = input.reshape({shape.takeFront(index).product(), 1, axis.from,
                               shape.dropFront(index + 1).product()});
  Expr picked(node,
              node.make<GatherOp>(
                  table,
                  positions.toIndex().max(0).min(axis.from - 1).reshape(taps),
                  2));
  shape[index] = axis.to;
  return (picked * weights.as(elementTypeOf(input)).reshape(taps))
      .sum(2)
      .reshape(shape);
}

/// Whether the nearest pixel of output `i` is `i / factor`, for a whole factor.
bool Resampler::repeatsPixels(const ResizedAxis &axis) const {
  constexpr int64_t maxFactor = 64;
  bool rounds = rounding.starts_with("round");
  for (int64_t factor = 1; factor <= maxFactor; ++factor)
    if (axis.to == axis.from * factor)
      return mapping == "asymmetric"
                 ? rounding.empty() || rounding == "floor" ||
                       (factor <= 2 && rounding == "round_prefer_floor")
                 : rounds && (mapping.ends_with("half_pixel") ||
                              mapping == "half_pixel_symmetric");
  return false;
}

Value Resampler::resizeImage(Expr image, const ResizedAxis &rows,
                             const ResizedAxis &columns) const {
  Dims size{rows.to, columns.to};
  bool goesBySizes =
      (rows.isExact && columns.isExact) || mapping == "align_corners";
  if (!goesBySizes || crops() || antialiases ||
      llvm::is_contained(size, Dim(0)))
    return {};
  if (mode == "nearest" && repeatsPixels(rows) && repeatsPixels(columns))
    return node.make<ResizeOp>(image, Interpolation::Nearest,
                               Sampling::HalfPixel, size);
  if (mode != "linear" || mapping == "tf_half_pixel_for_nn" ||
      excludesOutside || !elementTypeOf(image).isF32())
    return {};
  // There, an only output is the first pixel and not the middle one.
  if (mapping == "pytorch_half_pixel")
    for (auto [index, axis] : {std::pair(1, rows), std::pair(2, columns)})
      if (!isAlwaysAtMost(axis.from, axis.to))
        image =
            image.slice(index, 0, 1 + (axis.from - 1) * lessFlag(1, axis.to));
  Sampling sampling = mapping == "asymmetric"      ? Sampling::Asymmetric
                      : mapping == "align_corners" ? Sampling::AlignCorners
                                                   : Sampling::HalfPixel;
  return node.make<ResizeOp>(image, Interpolation::Linear, sampling, size);
}

Expr Resampler::resizeInOrder(Expr input, ArrayRef<ResizedAxis> axes) const {
  Value image =
      axes.size() == 4 ? resizeImage(input, axes[1], axes[2]) : Value();
  if (image)
    input = input.with(image);
  SmallVector<Value> masks;
  for (auto [index, axis] : llvm::enumerate(axes)) {
    if (axis.isUnchanged() || (image && (index == 1 || index == 2)))
      continue;
    node.checkRange(axis.from, minOf(axis.to, 1), kMaxDimension,
                    "the size of an axis that is resized");
    Expr points = locate(axis);
    if (mode == "nearest")
      input = input.with(
          take(node, input,
               roundToPixels(points, axis).toIndex().max(0).min(axis.from - 1),
               index));
    else
      input = interpolate(input, index, points, axis);
    if (crops())
      masks.push_back(
          ((points >= 0) & (points <= axis.from - 1))
              .reshape(Dims{axis.to}.join(Dims(axes.size() - 1 - index, 1))));
  }
  for (Value isInside : masks)
    input = input.where(isInside, extrapolation);
  return input;
}

Expr Resampler::resize(Expr input, SmallVector<ResizedAxis> axes) const {
  Type element = elementTypeOf(input);
  bool isChannelsFirst =
      axes.size() > 2 && (axes[1].isUnchanged() || !axes.back().isUnchanged());
  if (mode != "nearest" && element.isInteger())
    input = getElementBytes(element) > 2 ? input.as(node.getF64Type())
                                         : input.toReal();
  if (isChannelsFirst) {
    std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
    input = input.with(moveChannelsLast(node, input));
  }
  Expr result = resizeInOrder(input, axes);
  if (isChannelsFirst)
    result = result.with(moveChannelsFirst(node, result));
  if (mode != "nearest" && element.isInteger())
    result = result.apply<RoundOp>();
  return result.as(element);
}

} // namespace nn::onnx
