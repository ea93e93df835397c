#include "Indices.h"

#include "nn/Builders/Indexing.h"
#include "nn/Builders/Movement.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::onnx {

Value resolveIndices(GraphBuilder &b, Value indices, Dim size) {
  b.checkRange(indices, -size, size - 1, "an index");
  indices = toIndices(b, indices);
  if (!indices)
    return {};
  std::optional<Dims> known = getKnownElements(indices);
  if (known &&
      llvm::all_of(*known, [](Dim index) { return isAlwaysAtMost(0, index); }))
    return indices;
  Value isNegative = b.compare(indices, Comparison::Less, b.like(indices, 0));
  Value wrapped = b.make<AddOp>(indices, b.sizeLike(indices, size));
  return b.select(isNegative, wrapped, indices);
}

FailureOr<int64_t> getPointDepth(Node &node, Value points, int64_t rank) {
  if (failed(node.checkMinRank(points, "the indices", 1)))
    return failure();
  int64_t depth = shapeOf(points).back();
  if (ShapedType::isDynamic(depth))
    return node.refuse() << "the size of the indices' last axis must be known "
                            "at compile time; fix it with --input-shape";
  if (depth > rank)
    return node.error() << "each index has " << depth << " coordinates, but "
                        << "there are " << rank << " axes to index";
  return depth;
}

Value resolvePoints(GraphBuilder &b, Value points, const Dims &shape) {
  if (b.hasFailed())
    return {};
  if (shapeOf(points).back() == 0)
    return points;
  int64_t last = rankOf(points) - 1;
  SmallVector<Value> columns;
  for (int64_t axis : llvm::seq(shapeOf(points).back()))
    columns.push_back(
        resolveIndices(b, sliceAxis(b, points, last, axis, 1), shape[axis]));
  return b.concat(columns, last);
}

LogicalResult checkFitsInside(Node &node, Value indices, Value data,
                              int64_t axis) {
  if (failed(node.checkRank(indices, "the indices", rankOf(data))))
    return failure();
  for (auto [index, size, most] :
       llvm::enumerate(dimsOf(indices), dimsOf(data)))
    if (std::cmp_not_equal(index, axis) && size != most)
      node.checkRange(size, 0, most,
                      "the size of axis " + Twine(index) + " of the indices");
  return failure(node.hasFailed());
}

} // namespace nn::onnx
