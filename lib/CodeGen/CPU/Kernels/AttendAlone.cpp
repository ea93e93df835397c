// A lone query, as in each step of a language model, reads every key and value
// once, from start to end.

#include "Attention.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

constexpr int64_t kKeysForOneQuery = 256;

namespace {
class LoneQuery {
public:
  LoneQuery(Kernel &kernel, Head &head, Index query)
      : b(kernel.b), head(head), query(std::move(query)), lanes(b.isa.lanes),
        weights(kernel.allocate(kKeysForOneQuery * sizeof(float))),
        sums(kernel.allocate(llvm::alignTo(head.valueSize, lanes) *
                             sizeof(float))),
        state(kernel.allocate(2 * lanes * sizeof(float))) {}

  void emit() {
    // The greatest score and the total weight, each in all lanes.
    b.store(head.fill(std::numeric_limits<float>::lowest()), state, 0);
    b.store(head.fill(0), state, lanes);
    b.forEachPiece(head.valueSize, lanes, [&](const Index &k, int64_t) {
      b.store(head.fill(0), sums, k);
    });
    head.forEachBlock(
        query, query, kKeysForOneQuery,
        [&](const Index &first, const Index &count) {
          Index vectors = b.divide(count + (lanes - 1), lanes);
          Value former = head.load(state, 0);
          Value greatest =
              carry(vectors, former, [&](const Index &i, Value best) {
                Value scores = score(first + i * lanes, first + count);
                b.store(scores, weights, i * lanes);
                return head.keepGreater(best, scores);
              });
          greatest = reduce(vector::CombiningKind::MAXIMUMF, greatest);
          Value total =
              carry(vectors, head.fill(0), [&](const Index &i, Value sum) {
                Value weight =
                    head.weigh(head.load(weights, i * lanes), greatest);
                b.store(weight, weights, i * lanes);
                return b.op<arith::AddFOp>(sum, weight);
              });
          Value factor = head.weigh(former, greatest);
          b.store(greatest, state, 0);
          total = addLanes(Sums(lanes, total));
          b.store(b.multiplyAdd(head.load(state, lanes), factor, total), state,
                  lanes);
          mix(first, count, factor);
        });
    b.forEachPiece(head.valueSize, lanes, [&](const Index &k, int64_t size) {
      Address target = head.results.at(query, k);
      b.store(
          b.resize(head.normalize(head.load(sums, k), head.load(state, lanes)),
                   size),
          target.base, target.offset);
    });
  }

private:
  Value carry(const Index &count, Value initial,
              function_ref<Value(const Index &, Value)> body) {
    return b
        .loop(0, count, initial,
              [&](const Index &i, const Sums &carried) {
                return Sums{body(i, carried[0])};
              })
        .front();
  }

  Value reduce(vector::CombiningKind kind, Value vector) {
    return b.splat(b.op<vector::ReductionOp>(kind, vector), lanes);
  }

  /// Lane i is the sum of the lanes of `vectors[i]`.
  Value addLanes(Sums vectors) {
    for (; vectors.size() > 1; vectors.truncate(vectors.size() / 2)) {
      for (size_t i = 0; i < vectors.size() / 2; ++i) {
        auto pick = [&](int64_t parity) {
          return b.shuffle(vectors[2 * i], vectors[2 * i + 1], lanes,
                           [&](int64_t lane) { return 2 * lane + parity; });
        };
        Value even = pick(0);
        vectors[i] = b.op<arith::AddFOp>(even, pick(1));
      }
    }
    return vectors.front();
  }

  /// Of a vector of keys. Those from `end` on are hidden.
  Value score(const Index &first, const Index &end) {
    auto keys = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return b.min(first + lane, end - 1);
    });
    auto add = [&](const Index &k, int64_t size, Sums products) {
      Value own = head.load(head.queries.at(query, k), size, lanes);
      for (auto [key, product] : llvm::zip(keys, products))
        product = b.multiplyAdd(
            own, head.load(head.keys.at(key, k), size, lanes), product);
      return products;
    };
    Sums products = b.loop(0, head.keySize / lanes, Sums(lanes, head.fill(0)),
                           [&](const Index &i, Sums sums) {
                             return add(i * lanes, lanes, std::move(sums));
                           });
    if (int64_t rest = head.keySize % lanes)
      products = add(head.keySize - rest, rest, products);
    Value scores = b.op<arith::MulFOp>(
        addLanes(products), head.fill(head.op.getScale().convertToFloat()));
    Value numbers = head.number(first + Index::lane());
    Value terms = head.mask.base ? loadMask(first, end, keys) : Value();
    scores = head.adjust(scores, terms, [&] {
      return b.op<arith::SubIOp>(numbers, head.number(query));
    });
    return b.op<arith::SelectOp>(b.op<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                                     numbers, head.number(end)),
                                 scores, head.fill(-INFINITY));
  }

  Value loadMask(const Index &first, const Index &end, ArrayRef<Index> keys) {
    return b.choose(
        b.isLess(first + lanes - 1, end), head.type,
        [&] { return head.load(head.mask.at(query, first), lanes, lanes); },
        [&] {
          return b.join(llvm::map_to_vector(keys, [&](const Index &key) {
            return head.load(head.mask.at(query, key), 1, 1);
          }));
        });
  }

  void mix(const Index &first, const Index &count, Value factor) {
    constexpr int64_t maxVectors = 8;
    b.forEachPiece(
        head.valueSize, maxVectors * lanes, [&](const Index &k, int64_t size) {
          Sums fresh = b.loop(
              0, count, Sums(llvm::divideCeil(size, lanes), head.fill(0)),
              [&](const Index &key, Sums fresh) {
                Value weight =
                    b.splat(b.load(b.getF32Type(), weights, key), lanes);
                for (int64_t i = 0; i < size; i += lanes)
                  fresh[i / lanes] = b.multiplyAdd(
                      weight,
                      head.load(head.values.at(first + key, k + i),
                                std::min(lanes, size - i), lanes),
                      fresh[i / lanes]);
                return fresh;
              });
          for (int64_t i = 0; i < size; i += lanes)
            b.store(
                b.multiplyAdd(head.load(sums, k + i), factor, fresh[i / lanes]),
                sums, k + i);
        });
  }

  Emitter &b;
  Head &head;
  Index query;
  int64_t lanes;
  Value weights, sums, state;
};
} // namespace

void nn::cpu::attendAlone(Kernel &kernel, Head &head, const Index &query) {
  LoneQuery(kernel, head, query).emit();
}
