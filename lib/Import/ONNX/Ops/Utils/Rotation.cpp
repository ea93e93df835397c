#include "Rotation.h"

#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

/// A table of cosines or sines, as [batch, 1, length, half].
static Expr readAngles(Node &node, Value table, Value positions, Dim length,
                       Dim half) {
  if (failed(node.checkRank(table, "a cache", positions ? 2 : 3)))
    return {node, {}};
  if (positions && succeeded(node.checkRank(positions, "position_ids", 2))) {
    node.checkRange(positions, 0, dimsOf(table)[0] - 1, "a position");
    table = take(node, table, positions, 0);
  }
  if (node.hasFailed())
    return {node, {}};
  return Expr(node, node.withShape(table, "a cache's rows",
                                   {dimsOf(table)[0], length, half}))
      .expand(1);
}

Rotation::Rotation(Node &node, Value cosines, Value sines, Value positions,
                   Dim length, Dim size)
    : half(floorDiv(size, 2)),
      cosines(readAngles(node, cosines, positions, length, half)),
      sines(readAngles(node, sines, positions, length, half)) {}

// With an axis for the pair, it is all elementwise, and so one kernel.
Expr Rotation::apply(Expr x, bool isInterleaved) const {
  GraphBuilder &b = x.getBuilder();
  if (b.hasFailed())
    return {b, {}};
  Dims shape = dimsOf(x), split = shape.takeFront(3).join({half});
  int64_t pairAxis = isInterleaved ? 4 : 3;
  split.insert(split.begin() + pairAxis, 2);
  Expr pairs = x.slice(3, 0, 2 * half).reshape(split);
  Expr signs = x.with(b.floats(isInterleaved ? Shape{2} : Shape{2, 1}, {-1, 1}))
                   .as(elementTypeOf(x));
  Expr rotated =
      (cosines.expand(pairAxis) * pairs +
       sines.expand(pairAxis) * signs * pairs.slice(pairAxis, 1, 2, -1))
          .reshape(shape.takeFront(3).join({2 * half}));
  if (shape[3] == 2 * half)
    return rotated;
  return x.with(
      b.concat({rotated, x.slice(3, 2 * half, shape[3] - 2 * half)}, 3));
}

} // namespace nn::onnx
