// Everything is transposed, so that a lane is a query. The softmax then needs
// no sum across lanes, and the keys and values are read where they lie, as the
// pixels of two products.

#include "Factors.h"
#include "MatrixAttention.h"

#include "CodeGen/Common/Math/Lanes.h"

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
    // A matrix unit takes half as many queries, and so has room for more keys.
    bool hasMatrices = multiplier.form == Multiplier::Form::Matrices;
    capacity = hasMatrices ? 2 * kKeysInBlock : kKeysInBlock;
    auto allocateRows = [&](int64_t rows) {
      return kernel.allocate(llvm::alignTo(rows, lanes) * width *
                             sizeof(float));
    };
    scores = allocateRows(capacity);
    blockMemory = allocateRows(blocks * countOwnRows());
    if (head.mask.base && head.mask.rowStride != 0)
      maskTerms = allocateRows(capacity);
    if (hasMatrices) {
      matrices.emplace(kernel, head, multiplier, capacity, width);
      return;
    }
    if (step > 1)
      keyCopy = kernel.allocate(kKeysInBlock * keyDepth * sizeof(float) / step);
    if (step > 1 || floorMod(head.values.rowStride, kConflictingStride) == 0)
      valueCopy =
          kernel.allocate(kKeysInBlock * head.valueSize * sizeof(float) / step);
  }

  /// The blocks of queries take turns on each block of keys, while it is in the
  /// cache.
  void emit(const Index &begin, const Index &total) {
    Index turns = blocks == 1 ? 1 : b.divide(total + (width - 1), width);
    auto forEachTurn = [&](function_ref<void()> body) {
      b.loop(0, turns, [&](const Index &block) {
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
    auto attendToBlock = [&](const Index &key, const Index &size) {
      firstKey = key;
      keyCount = size;
      if (matrices) {
        matrices->moveTo(key, size);
        return forEachTurn([&] { attendOnMatrices(); });
      }
      Head::Matrix keys = getKeys(), values = getValues();
      forEachTurn([&] {
        startBlock();
        score(keys);
        weigh();
        mix(values);
      });
    };
    head.forEachBlock(begin, begin + total - 1, capacity, attendToBlock);
    if (matrices)
      matrices->release();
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

  void startBlock() {
    if (maskTerms)
      loadMask();
    forEachVector([&](const Index &column) {
      setState(Former, column, getState(Greatest, column));
    });
  }

  void attendOnMatrices() {
    startBlock();
    matrices->score(queries, scores, [&](const Index &begin, const Index &end) {
      adjustScores(begin, end);
    });
    weigh();
    forEachVector([&](const Index &column) {
      Value factor = getState(Factor, column);
      b.unrolledLoop(head.valueSize, 4, {}, [&](const Index &row, Sums none) {
        Index offset = row * width + column;
        b.store(b.op<arith::MulFOp>(head.load(sums, offset), factor), sums,
                offset);
        return none;
      });
    });
    matrices->mix(scores, sums);
  }

  /// Of scores that are in memory already.
  void adjustScores(const Index &begin, const Index &end) {
    // Each has a maximum of its own, to hide the latency.
    constexpr int64_t keysAtOnce = 4;
    Sums greatest;
    for (int64_t column = 0; column < width; column += lanes)
      greatest.append(keysAtOnce, getState(Greatest, column));
    auto take = [&](const Index &key, int64_t own, Sums &best) {
      for (int64_t column = 0; column < width; column += lanes) {
        Value plain = head.load(scores, key * width + column),
              score = adjust(plain, key, column);
        if (score != plain)
          b.store(score, scores, key * width + column);
        Value &most = best[column / lanes * keysAtOnce + own];
        most = head.keepGreater(most, score);
      }
    };
    Index whole = b.divide(end - begin, keysAtOnce);
    greatest = b.loop(0, whole, greatest, [&](const Index &i, Sums best) {
      for (int64_t own = 0; own < keysAtOnce; ++own)
        take(begin + i * keysAtOnce + own, own, best);
      return best;
    });
    greatest = b.loop(begin + whole * keysAtOnce, end, greatest,
                      [&](const Index &key, Sums best) {
                        take(key, 0, best);
                        return best;
                      });
    for (int64_t vector = 0; vector < vectors; ++vector) {
      Value most = greatest[vector * keysAtOnce];
      for (int64_t own = 1; own < keysAtOnce; ++own)
        most = head.keepGreater(most, greatest[vector * keysAtOnce + own]);
      setState(Greatest, vector * lanes, most);
    }
  }

  void score(const Head::Matrix &keys) {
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

  /// Rounds to bfloat16. That may lose a NaN, but the total keeps it.
  Value pairWeights(Value even, Value odd) {
    MathBuilder math(b);
    auto round = [&](Value x) { return Lanes(math, x).reinterpret() + 0x8000; };
    return ((round(even) >> 16) | (round(odd) & -0x10000)).reinterpret();
  }

  /// The weights take the place of the scores.
  void weigh() {
    Sums greatest, totals(vectors, head.fill(0));
    for (int64_t column = 0; column < width; column += lanes)
      greatest.push_back(getState(Greatest, column));
    auto weighStep = [&](const Index &number, int64_t keys, Sums totals) {
      for (int64_t vector = 0; vector < vectors; ++vector) {
        Emitter::Values weights(step, head.fill(0));
        for (int64_t i = 0; i < keys; ++i) {
          weights[i] = head.weigh(
              head.load(scores, (number * step + i) * width + vector * lanes),
              greatest[vector], /*isRounded=*/step > 1);
          totals[vector] = b.op<arith::AddFOp>(totals[vector], weights[i]);
        }
        b.store(step == 1 ? weights[0] : pairWeights(weights[0], weights[1]),
                scores, number * width + vector * lanes);
      }
      return totals;
    };
    Index whole = b.divide(keyCount, step);
    totals = b.loop(0, whole, totals, [&](const Index &number, Sums totals) {
      return weighStep(number, step, std::move(totals));
    });
    totals = b.loop(whole, countSteps(), totals,
                    [&](const Index &number, Sums totals) {
                      return weighStep(number, 1, std::move(totals));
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
  int64_t keyDepth, capacity;
  std::optional<MatrixAttention> matrices;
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
