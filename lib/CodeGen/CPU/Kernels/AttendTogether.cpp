// Everything is transposed, so that a lane is a query. The softmax then needs
// no sum across lanes, and the keys and values are read where they lie, as the
// pixels of two products.

#include "Attention.h"
#include "Factors.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// A multiple of the tiles' pixels and of the lanes, whose scores stay in L1.
constexpr int64_t kKeysInBlock = 96;
/// Rows that lie a multiple of this many floats apart share too few cache sets.
constexpr int64_t kConflictingStride = 512;

namespace {
class QueryBlocks {
public:
  QueryBlocks(Kernel &kernel, Head &head, int64_t vectors, int64_t blocks)
      : b(kernel.b), head(head), blocks(blocks), lanes(b.isa.lanes),
        vectors(vectors), width(vectors * lanes),
        multiplier(b.isa.chooseMultiplier(getFactors(head.op))),
        step(multiplier.depth), product(b, multiplier, multiplier.weight, step),
        keyDepth(llvm::alignTo(head.keySize, step)) {
    auto allocateRows = [&](int64_t rows) {
      return kernel.allocate(llvm::alignTo(rows, lanes) * width *
                             sizeof(float));
    };
    scores = allocateRows(kKeysInBlock);
    blockMemory = allocateRows(blocks * countOwnRows());
    if (head.mask.base && head.mask.rowStride != 0)
      maskTerms = allocateRows(kKeysInBlock);
    if (step > 1)
      keyCopy = kernel.allocate(kKeysInBlock * keyDepth * sizeof(float) / step);
    if (step > 1 || floorMod(head.values.rowStride, kConflictingStride) == 0)
      valueCopy =
          kernel.allocate(kKeysInBlock * head.valueSize * sizeof(float) / step);
  }

  /// The blocks of queries take turns on each block of keys, while it is in the
  /// cache.
  void emit(const Index &begin, const Index &total) {
    auto forEachTurn = [&](function_ref<void()> body) {
      b.loop(0, blocks, [&](const Index &block) {
        first = begin + block * width;
        count = blocks == 1 ? total : b.min(total - block * width, width);
        auto locate = [&](int64_t row) {
          return b.address(blockMemory, b.getF32Type(),
                           (block * countOwnRows() + row) * width);
        };
        state = locate(0);
        sums = locate(kStateRows);
        queries = locate(kStateRows + llvm::alignTo(head.valueSize, lanes));
        body();
      });
    };
    forEachTurn([&] {
      loadQueries();
      clearSums();
    });
    head.forEachBlock(begin, begin + total - 1, kKeysInBlock,
                      [&](const Index &key, const Index &size) {
                        firstKey = key;
                        keyCount = size;
                        Head::Matrix keys = getKeys(), values = getValues();
                        forEachTurn([&] {
                          if (maskTerms)
                            loadMask();
                          score(keys);
                          weigh();
                          mix(values);
                        });
                      });
    forEachTurn([&] { storeResults(); });
  }

private:
  /// `Former` is `Greatest` before the block, and `Factor` scales the old sums.
  enum State { Greatest, Former, Factor, Total, kStateRows };

  /// Of a block's state, its sums and its queries.
  int64_t countOwnRows() const {
    return kStateRows + llvm::alignTo(head.valueSize, lanes) +
           llvm::alignTo(keyDepth / step, lanes);
  }

  void clearSums() {
    forEachVector([&](const Index &column) {
      setState(Greatest, column,
               head.fill(std::numeric_limits<float>::lowest()));
      setState(Total, column, head.fill(0));
      b.loop(0, llvm::alignTo(head.valueSize, lanes), [&](const Index &row) {
        b.store(head.fill(0), sums, row * width + column);
      });
    });
  }

  Value getState(State row, const Index &column) {
    return head.load(state, column + row * width);
  }
  void setState(State row, const Index &column, Value value) {
    b.store(value, state, column + row * width);
  }
  void forEachVector(function_ref<void(const Index &)> body) {
    b.loop(0, vectors, [&](const Index &vector) { body(vector * lanes); });
  }
  /// The lanes past the last query repeat it, and the keys likewise.
  Index getQuery(const Index &column) {
    return first + (count.isConstant() && count.constant == width
                        ? column
                        : b.min(column, count - 1));
  }
  Index clampKey(const Index &key) { return b.min(key, keyCount - 1); }
  Value narrow(Value floats) {
    return convert(b, floats, Operand::F32, multiplier.input);
  }
  /// The elements of a step's rows, in turns.
  Value interleave(ArrayRef<Value> rows) {
    int64_t size = cast<VectorType>(rows[0].getType()).getNumElements();
    return step == 1
               ? rows[0]
               : narrow(b.shuffle(rows[0], rows[1], 2 * size, [&](int64_t i) {
                   return i % 2 * size + i / 2;
                 }));
  }

  /// Stores the transpose of what `loadRow` gives for each query of a vector.
  void storeColumns(const Index &column, Value target, const Index &firstRow,
                    function_ref<Value(const Index &)> loadRow) {
    auto rows = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return loadRow(getQuery(column + lane));
    });
    for (auto [i, row] : llvm::enumerate(b.transpose(rows)))
      b.store(row, target, (firstRow + i) * width + column);
  }

  void loadQueries() {
    forEachVector([&](const Index &column) {
      b.forEachPiece(
          head.keySize, lanes * step, [&](const Index &k, int64_t size) {
            storeColumns(
                column, queries, b.divide(k, step), [&](const Index &query) {
                  Value row =
                      head.load(head.queries.at(query, k), size, lanes * step);
                  row = b.op<arith::MulFOp>(
                      row, b.like(row, head.op.getScale().convertToFloat()));
                  return b.reinterpret(narrow(row), b.getF32Type());
                });
          });
    });
  }

  void loadMask() {
    Index whole = b.divide(keyCount, lanes);
    forEachVector([&](const Index &column) {
      b.loop(0, whole, [&](const Index &piece) {
        storeColumns(column, maskTerms, piece * lanes, [&](const Index &query) {
          return head.load(head.mask.at(query, firstKey + piece * lanes), lanes,
                           lanes);
        });
      });
    });
    b.loop(whole * lanes, keyCount, [&](const Index &key) {
      b.loop(0, width, [&](const Index &column) {
        b.store(head.load(head.mask.at(getQuery(column), firstKey + key), 1, 1),
                maskTerms, key * width + column);
      });
    });
  }

  SmallVector<Address> locateVectors(Value base) {
    return llvm::map_to_vector(llvm::seq(vectors), [&](int64_t vector) {
      return Address{base, vector * lanes * step};
    });
  }

  Head::Matrix getKeys() {
    if (!keyCopy)
      return {b.address(head.keys.base, b.getF32Type(),
                        firstKey * head.keys.rowStride),
              head.keys.rowStride};
    b.loop(0, keyCount, [&](const Index &key) {
      b.forEachPiece(
          head.keySize, lanes * step, [&](const Index &k, int64_t size) {
            b.store(narrow(head.load(head.keys.at(firstKey + key, k), size,
                                     llvm::alignTo(size, step))),
                    keyCopy, key * keyDepth + k);
          });
    });
    return {keyCopy, keyDepth};
  }

  Value adjust(Value score, const Index &key, const Index &column) {
    Value terms;
    if (maskTerms)
      terms = head.load(maskTerms, key * width + column);
    else if (head.mask.base)
      terms = b.splat(b.load(b.getF32Type(), head.mask.base, firstKey + key),
                      lanes);
    return head.adjust(score, terms, [&] {
      Value query = head.number(first + column + Index::lane());
      query = b.op<arith::MinSIOp>(query, head.number(first + count - 1));
      return b.op<arith::SubIOp>(head.number(firstKey + key), query);
    });
  }

  void score(const Head::Matrix &keys) {
    forEachVector([&](const Index &column) {
      setState(Former, column, getState(Greatest, column));
    });
    int64_t pixels = product.getMaxPixels(vectors) / 6 * 6;
    pixels = pixels ? pixels : 4;
    b.loop(0, b.divide(keyCount + (pixels - 1), pixels),
           [&](const Index &tile) {
             auto own = llvm::map_to_vector(llvm::seq(pixels), [&](int64_t i) {
               return clampKey(tile * pixels + i);
             });
             Sums products = product.multiply(
                 {.pixels = llvm::map_to_vector(
                      own, [&](const Index &key) { return keys.at(key); }),
                  .vectors = locateVectors(queries),
                  .depth = keyDepth,
                  .weightStride = width * step},
                 Sums(pixels * vectors, head.fill(0)));
             for (int64_t column = 0; column < width; column += lanes) {
               Value greatest = getState(Greatest, column);
               for (auto [i, key] : llvm::enumerate(own)) {
                 Value score =
                     adjust(products[column / lanes * pixels + i], key, column);
                 b.store(score, scores, (tile * pixels + i) * width + column);
                 greatest = head.keepGreater(greatest, score);
               }
               setState(Greatest, column, greatest);
             }
           });
  }

  Index countSteps() { return b.divide(keyCount + (step - 1), step); }

  /// What `get` gives for the keys of a step. One that is not there has zeros.
  Emitter::Values forKeysOf(const Index &number,
                            function_ref<Value(const Index &)> get) {
    Emitter::Values rows{get(number * step)};
    for (int64_t i = 1; i < step; ++i) {
      Value row = get(clampKey(number * step + i));
      rows.push_back(b.op<arith::SelectOp>(
          b.isLess(number * step + i, keyCount), row, b.zero(row.getType())));
    }
    return rows;
  }

  /// The weights take the place of the scores.
  void weigh() {
    Sums greatest, totals(vectors, head.fill(0));
    for (int64_t column = 0; column < width; column += lanes)
      greatest.push_back(getState(Greatest, column));
    totals =
        b.loop(0, countSteps(), totals, [&](const Index &number, Sums totals) {
          for (int64_t vector = 0; vector < vectors; ++vector) {
            Emitter::Values weights = forKeysOf(number, [&](const Index &key) {
              return head.weigh(head.load(scores, key * width + vector * lanes),
                                greatest[vector]);
            });
            for (Value weight : weights)
              totals[vector] = b.op<arith::AddFOp>(totals[vector], weight);
            b.store(interleave(weights), scores,
                    (number * width + vector * lanes) * step);
          }
          return totals;
        });
    for (int64_t vector = 0; vector < vectors; ++vector) {
      int64_t column = vector * lanes;
      Value factor = head.weigh(getState(Former, column), greatest[vector]);
      setState(Factor, column, factor);
      setState(Total, column,
               b.multiplyAdd(getState(Total, column), factor, totals[vector]));
    }
  }

  Head::Matrix getValues() {
    if (!valueCopy)
      return {b.address(head.values.base, b.getF32Type(),
                        firstKey * head.values.rowStride),
              head.values.rowStride};
    b.loop(0, countSteps(), [&](const Index &number) {
      b.forEachPiece(head.valueSize, lanes, [&](const Index &k, int64_t size) {
        Emitter::Values rows = forKeysOf(number, [&](const Index &key) {
          return head.load(head.values.at(firstKey + key, k), size, size);
        });
        b.store(interleave(rows), valueCopy,
                (number * head.valueSize + k) * step);
      });
    });
    return {valueCopy, head.valueSize};
  }

  void mix(const Head::Matrix &values) {
    Index steps = countSteps();
    b.forEachPiece(
        head.valueSize, product.getMaxPixels(vectors),
        [&](const Index &row, int64_t pixels) {
          TileProduct::Operands operands{
              .pixels = llvm::map_to_vector(
                  llvm::seq(pixels),
                  [&](int64_t i) { return values.at(0, (row + i) * step); }),
              .vectors = locateVectors(scores),
              .weightStride = width * step,
              .inputStride = values.rowStride};
          Sums fresh = product.multiplySteps(
              operands, steps, Sums(pixels * vectors, head.fill(0)));
          for (auto [i, sum] : llvm::enumerate(fresh)) {
            int64_t column = i / pixels * lanes;
            Index offset = (row + i % pixels) * width + column;
            b.store(b.multiplyAdd(head.load(sums, offset),
                                  getState(Factor, column), sum),
                    sums, offset);
          }
        });
  }

  void storeResults() {
    forEachVector([&](const Index &column) {
      Value total = getState(Total, column);
      b.forEachPiece(head.valueSize, lanes, [&](const Index &k, int64_t size) {
        auto rows = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t i) {
          return head.normalize(head.load(sums, (k + i) * width + column),
                                total);
        });
        for (auto [lane, row] : llvm::enumerate(b.transpose(rows))) {
          Address target = head.results.at(getQuery(column + lane), k);
          b.store(b.resize(row, size), target.base, target.offset);
        }
      });
    });
    if (!head.op.getIsSplit())
      return;
    // The only part, whose weights add up to 1.
    b.loop(first, first + count, [&](const Index &query) {
      head.storeScale(query, head.fill(0), head.fill(1));
    });
  }

  Emitter &b;
  Head &head;
  Index first, count, firstKey, keyCount;
  int64_t blocks, lanes, vectors, width;
  const Multiplier &multiplier;
  int64_t step;
  TileProduct product;
  int64_t keyDepth;
  /// Each has rows of `width`.
  Value blockMemory, queries, scores, sums, state, maskTerms;
  /// Of a block, if they are not read where they lie.
  Value keyCopy, valueCopy;
};
} // namespace

void nn::cpu::attendTogether(Kernel &kernel, Head &head, const Index &first,
                             const Index &count, int64_t vectors,
                             int64_t blocks) {
  QueryBlocks(kernel, head, vectors, blocks).emit(first, count);
}
