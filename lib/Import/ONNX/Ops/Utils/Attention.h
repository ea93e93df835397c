// What the attention ops share. Queries, keys and values are
// [batch, heads, length, size], and scores [batch, heads, queries, keys].
#ifndef NN_IMPORT_ONNX_OPS_UTILS_ATTENTION_H
#define NN_IMPORT_ONNX_OPS_UTILS_ATTENTION_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Complex.h"
#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// From [batch, length, heads * size], with the number of heads that
/// `attribute` gives. An input of rank 4 has its heads already.
Expr splitHeads(Node &node, mlir::Value input, llvm::StringRef role,
                llvm::StringRef attribute);
/// Back to the rank of `original`.
mlir::Value joinHeads(Expr heads, mlir::Value original);
/// `fresh`, after `past` if there is one.
Expr extendCache(mlir::Value past, Expr fresh);

/// softmax(scale * query * transpose(key) + bias) * value
class Attention {
public:
  /// Reads "scale". A head of the keys and values may serve several queries'.
  Attention(Node &node, Expr query, Expr key, Expr value);

  const Dims &getScoreShape() const { return shape; }
  /// int32 positions, shaped to broadcast to the scores.
  Expr numberQueries() const { return {node, node.iota(shape[2], 0, 2)}; }
  Expr numberKeys() const { return {node, node.iota(shape[3], 1, 2)}; }

  void addBias(Expr terms) { bias = bias ? bias + terms : terms; }
  void allowOnly(mlir::Value isVisible);
  /// Lets query i see only the keys from `i + first` to `i + last`.
  void narrowWindow(Dim first, Dim last);
  /// Null if there is none. It spells the window out.
  Expr getBias() const;

  /// The whole formula, with the options of `nn.attention`.
  Expr attend(float cap = 0, bool clearsHidden = false) const;
  // Or else its parts, for an op that changes or gives what lies between them.
  Expr score() const;
  Expr mix(Expr weights) const;

private:
  Expr withResultShape(mlir::Value result) const;

  Node &node;
  Expr query, key, value, scale, bias;
  Dims shape, window{-kMaxDimension, kMaxDimension};
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_ATTENTION_H
