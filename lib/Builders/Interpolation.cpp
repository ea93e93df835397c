#include "nn/Builders/Interpolation.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn {

Expr Filter::weigh(Expr distance) const {
  Expr d = distance.apply<AbsOp>();
  if (radius == 1)
    return (d.with(1) - d).max(0);
  Expr near = (d * (slope + 2) - (slope + 3)) * d * d + 1;
  Expr far = (d - 1) * (d - 2).pow(2) * slope;
  return near.where(d <= 1, far.where(d < 2, 0));
}

Expr countLike(Expr other, Dim count, int64_t axis) {
  Expr steps = other.with(other.getBuilder().iota(count, axis, 3));
  return other ? steps.as(elementTypeOf(other)) : other;
}

Taps Taps::around(Expr points, Filter filter) {
  Dim count = 2 * filter.radius;
  Expr offsets = countLike(points, count, 2) - Dim(filter.radius - 1);
  Expr positions = points.apply<FloorOp>() + offsets;
  return {positions.toIndex(), filter.weigh(positions - points), count};
}

Expr sampleImage(Expr image, Dim points, ArrayRef<Taps> taps, Reduction kind) {
  GraphBuilder &b = image.getBuilder();
  if (b.hasFailed())
    return image.with(Value());
  Dims shape = dimsOf(image), sizes = shape.dropFront().dropBack();
  SmallVector<Value> positions;
  Expr weights = image.with(1);
  Dim combinations = 1;
  for (auto [axis, each] : llvm::enumerate(taps)) {
    Dims spread = Dims{shape[0], points}.join(Dims(taps.size(), 1));
    spread[2 + axis] = each.count;
    Dims whole{shape[0], points, each.count};
    positions.push_back(each.positions.broadcast(whole).reshape(spread));
    weights =
        weights *
        each.weights.as(elementTypeOf(image)).broadcast(whole).reshape(spread);
    combinations *= each.count;
  }
  Dims flat{shape[0], points, combinations, 1};
  Value offsets = b.reshape(flattenCoordinates(b, positions, sizes), flat);
  Expr picked(b, b.make<GatherOp>(image.reshape({shape[0], 1, sizes.product(),
                                                 shape.back()}),
                                  offsets, 2));
  return (picked * weights.reshape(flat))
      .reduce(kind, 2)
      .reshape({shape[0], points, shape.back()});
}

} // namespace nn
