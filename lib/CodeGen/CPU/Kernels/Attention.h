// Attention takes its keys a block at a time. Each query keeps its greatest
// score so far, and the sums of its weights and weighted values, which are
// scaled down whenever that score grows. So no more than a block of scores ever
// exists.

#ifndef NN_CODEGEN_CPU_KERNELS_ATTENTION_H
#define NN_CODEGEN_CPU_KERNELS_ATTENTION_H

#include "Kernel.h"
#include "TileProduct.h"

namespace nn::cpu {

/// One head of an attention op, and the formulas that both of its loops share.
class Head {
public:
  using Value = mlir::Value;

  struct Matrix {
    Address at(const Index &row, const Index &column = 0) const {
      return {base, row * rowStride + column};
    }
    Value base;
    Dim rowStride;
  };

  Head(Kernel &kernel, FlashAttentionOp op, const Index &number);

  /// Calls `body` with the first key and the size of each block that some of
  /// the queries from `first` to `last` see.
  void
  forEachBlock(const Index &first, const Index &last, int64_t blockSize,
               llvm::function_ref<void(const Index &, const Index &)> body);

  /// Caps and masks scaled products. `distances` are keys less queries.
  Value adjust(Value scores, Value maskTerms,
               llvm::function_ref<Value()> getDistances);
  /// e^(scores - most)
  Value weigh(Value scores, Value most);
  /// It may drop a NaN, which `weigh` brings back.
  Value keepGreater(Value best, Value next);
  Value normalize(Value weightedSums, Value weights);

  /// An i32 in each lane.
  Value number(const Index &index);
  Value fill(double value) { return b.like(b.zero(type), value); }
  /// `count` elements, and then zeros up to `lanes`.
  Value load(const Address &address, int64_t count, int64_t lanes);
  Value load(Value base, const Index &offset) {
    return b.load(type, base, offset);
  }

  Emitter &b;
  FlashAttentionOp op;
  mlir::VectorType type;
  Matrix queries, keys, values, mask, results;
  Dim keyCount;
  int64_t keySize, valueSize;
};

/// With the lanes along the queries, for `count` of them in `vectors` vectors.
void attendTogether(Kernel &kernel, Head &head, const Index &first,
                    const Index &count, int64_t vectors);
/// With the lanes along the head, for one query.
void attendAlone(Kernel &kernel, Head &head, const Index &query);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_ATTENTION_H
