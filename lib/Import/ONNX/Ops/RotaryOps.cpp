// Rotary position embeddings.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Attention.h"
#include "Import/ONNX/Ops/Utils/Rotation.h"

using namespace mlir;

namespace nn::onnx {

/// The cosines are input `caches`, and the sines the next. Without `positions`,
/// they have a row for each of `x`.
static LogicalResult rotate(Node &node, Expr x, size_t caches,
                            Value positions) {
  if (node.hasFailed())
    return failure();
  int64_t stated = node.getInt("rotary_embedding_dim");
  Rotation rotation(node, node.input(caches), node.input(caches + 1), positions,
                    dimsOf(x)[2], stated ? Dim(stated) : dimsOf(x)[3]);
  return node.yield(
      joinHeads(rotation.apply(x, node.getFlag("interleaved")), node.input(0)));
}

static LogicalResult buildRotaryEmbedding(Node &node) {
  return rotate(node, splitHeads(node, node.input(0), "the input", "num_heads"),
                1, node.input(3));
}

static LogicalResult buildRuntimeRotaryEmbedding(Node &node) {
  if (node.getFloat("scale", 1) != 1 || node.getFlag("is_packed_batching"))
    return node.refuse() << "scale and is_packed_batching are not supported";
  Expr x(node, node.input(0)), positions(node, node.input(1));
  if (failed(node.checkMinRank(x, "the input", 3)) ||
      failed(node.checkRank(node.input(2), "a cache", 2)))
    return failure();
  Dims shape = dimsOf(x);
  // Without a number of heads, the cache is for a whole head.
  if (Dim size = 2 * dimsOf(node.input(2))[1];
      shape.size() == 3 && node.getInt("num_heads") == 0)
    x = x.reshape({shape[0], shape[1], floorDiv(shape[2], size), size})
            .transpose({0, 2, 1, 3});
  // A single position is the first one.
  if (rankOf(positions) < 2)
    positions =
        positions.reshape({}) + Expr(node, node.iota(shape.end()[-2], 1, 2))
                                    .as(elementTypeOf(positions));
  return rotate(node, splitHeads(node, x, "the input", "num_heads"), 2,
                positions);
}

ArrayRef<OpEntry> getRotaryOps() {
  static const OpEntry ops[] = {
      {"RotaryEmbedding", {3, 4}, buildRotaryEmbedding},
      microsoft("RotaryEmbedding", {4}, buildRuntimeRotaryEmbedding),
  };
  return ops;
}

} // namespace nn::onnx
