// Rotary position embeddings.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Attention.h"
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

/// The cosines are input `caches`, and the sines the next. Without `positions`,
/// they have a row for each of `x`.
static LogicalResult rotate(Node &node, Expr x, size_t caches,
                            Value positions) {
  if (node.hasFailed())
    return failure();
  Dims shape = dimsOf(x);
  int64_t stated = node.getInt("rotary_embedding_dim");
  Dim half = floorDiv(stated ? Dim(stated) : shape[3], 2);
  Expr cosines =
           readAngles(node, node.input(caches), positions, shape[2], half),
       sines =
           readAngles(node, node.input(caches + 1), positions, shape[2], half);
  bool isInterleaved = node.getFlag("interleaved");
  Expr first = x.slice(3, 0, half, 1 + isInterleaved);
  Expr second = isInterleaved ? x.slice(3, 1, half, 2) : x.slice(3, half, half);
  int64_t pairAxis = isInterleaved ? 4 : 3;
  Value rotated =
      node.concat({(cosines * first - sines * second).expand(pairAxis),
                   (sines * first + cosines * second).expand(pairAxis)},
                  pairAxis);
  rotated = node.reshape(rotated, shape.takeFront(3).join({2 * half}));
  if (shape[3] != 2 * half)
    rotated =
        node.concat({rotated, x.slice(3, 2 * half, shape[3] - 2 * half)}, 3);
  return node.yield(joinHeads({node, rotated}, node.input(0)));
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
