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

  Head(Kernel &kernel, FlashAttentionOp op, const Index &number,
       const Index &part);
  /// The head that many further on, at the same block of keys.
  Head getNeighbour(const Index &distance) const;

  /// Calls `body` with the first key and the size of each block that some of
  /// the queries from `first` to `last` see. `keys` and `values` then hold it.
  void
  forEachBlock(const Index &first, const Index &last, int64_t blockSize,
               llvm::function_ref<void(const Index &, const Index &)> body);

  /// Caps and masks scaled products. `distances` are keys less queries.
  Value adjust(Value scores, Value maskTerms,
               llvm::function_ref<Value()> getDistances);
  /// e^(scores - most), with fewer digits if it `isRounded` to bfloat16 next.
  Value weigh(Value scores, Value most, bool isRounded = false);
  /// It may drop a NaN, which `weigh` brings back.
  Value keepGreater(Value best, Value next);
  Value normalize(Value weightedSums, Value weights);
  /// Ends a row of a part, with lane 0 of each.
  void storeScale(const Index &query, Value score, Value weights);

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

private:
  /// Points `keys` and `values` at the cache or at the fresh rows.
  void choosePart(Value isInCache);

  Kernel &kernel;
  Index ownNumber, part;
  /// Null without a cache.
  Value cachedKeys, cachedValues, isCached;
};

/// With the lanes along the queries, for `count` of them in `blocks` blocks of
/// `vectors` vectors.
void attendTogether(Kernel &kernel, Head &head, const Index &first,
                    const Index &count, int64_t vectors, int64_t blocks);
/// With the lanes along the head, for one query of `count` heads from `head`
/// on. Each `group` of them share their keys and values.
void attendAlone(Kernel &kernel, Head &head, int64_t count, int64_t group,
                 const Index &query);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_ATTENTION_H
