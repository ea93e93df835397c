#include "nn/Builders/Blocks.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Builders/Complex.h"
#include "nn/Builders/Shapes.h"

using namespace mlir;

namespace nn {

static Value regroup(GraphBuilder &b, Value input, const Dims &split,
                     ArrayRef<int64_t> permutation, const Dims &merged) {
  return b.reshape(b.transpose(b.reshape(input, split), permutation), merged);
}

Value moveDepthToSpace(GraphBuilder &b, Value image, int64_t block) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(image);
  Dim depth = floorDiv(shape[3], block * block);
  return regroup(b, image, {shape[0], shape[1], shape[2], block, block, depth},
                 {0, 1, 3, 2, 4, 5},
                 {shape[0], shape[1] * block, shape[2] * block, depth});
}

Value moveSpaceToDepth(GraphBuilder &b, Value image, int64_t block) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(image);
  Dim height = floorDiv(shape[1], block), width = floorDiv(shape[2], block);
  return regroup(b, image, {shape[0], height, block, width, block, shape[3]},
                 {0, 1, 3, 2, 4, 5},
                 {shape[0], height, width, block * block * shape[3]});
}

/// From [batch, count 0, block 0, count 1, block 1, ..., other axes]
/// to [block 0, block 1, ..., batch, count 0, count 1, ..., other axes].
static Shape getPermutationToBatch(int64_t rank, int64_t spatial) {
  Shape permutation;
  for (int64_t axis = 0; axis < spatial; ++axis)
    permutation.push_back(2 * axis + 2);
  permutation.push_back(0);
  for (int64_t axis = 0; axis < spatial; ++axis)
    permutation.push_back(2 * axis + 1);
  permutation.append(axesBetween(2 * spatial + 1, rank + spatial));
  return permutation;
}

Value moveSpaceToBatch(GraphBuilder &b, Value input, ArrayRef<int64_t> block) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(input), split{shape[0]}, merged = shape;
  for (auto [axis, side] : llvm::enumerate(block)) {
    merged[0] *= side;
    merged[axis + 1] = floorDiv(shape[axis + 1], side);
    split.append({merged[axis + 1], side});
  }
  return regroup(b, input, split.join(shape.dropFront(block.size() + 1)),
                 getPermutationToBatch(shape.size(), block.size()), merged);
}

Value moveBatchToSpace(GraphBuilder &b, Value input, ArrayRef<int64_t> block) {
  if (b.hasFailed())
    return {};
  Dims merged = dimsOf(input);
  merged[0] = floorDiv(merged[0], Dims(block).product());
  Dims split = Dims(block).join(merged);
  for (auto [axis, side] : llvm::enumerate(block))
    merged[axis + 1] *= side;
  return regroup(b, input, split,
                 invertPermutationVector(
                     getPermutationToBatch(merged.size(), block.size())),
                 merged);
}

} // namespace nn
