// A lone query, as in each step of a language model, waits for memory. So the
// heads that share keys and values read them once, and each block prefetches
// the next.

#include "Attention.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

constexpr int64_t kKeysForOneQuery = 64;

namespace {
class LoneQuery {
public:
  LoneQuery(Kernel &kernel, Head &head, int64_t team, int64_t group,
            Index query)
      : kernel(kernel), b(kernel.b), head(head), team(team), group(group),
        query(std::move(query)), lanes(b.isa.lanes),
        width(llvm::alignTo(head.valueSize, lanes)),
        weights(allocate(kKeysForOneQuery)), sums(allocate(width)),
        state(allocate(kStateRows * lanes)) {}

  void emit() {
    b.loop(0, team, [&](const Index &member) {
      setState(Greatest, member,
               head.fill(std::numeric_limits<float>::lowest()));
      setState(Total, member, head.fill(0));
      b.loop(0, width / lanes, [&](const Index &i) {
        b.store(head.fill(0), sums, member * width + i * lanes);
      });
    });
    head.forEachBlock(query, query, kKeysForOneQuery,
                      [&](const Index &first, const Index &count) {
                        b.loop(0, team / group, [&](const Index &number) {
                          b.loop(0, group, [&](const Index &i) {
                            weigh(number * group + i, i, first, count);
                          });
                          mix(number * group, first, count);
                        });
                      });
    b.loop(0, team, [&](const Index &member) {
      Head own = head.getNeighbour(member);
      Value total = addLanes(Sums(lanes, getState(Total, member)));
      b.forEachPiece(head.valueSize, lanes, [&](const Index &k, int64_t size) {
        Address target = own.results.at(query, k);
        Value row = head.load(sums, member * width + k);
        b.store(
            b.resize(head.op.getIsSplit() ? row : head.normalize(row, total),
                     size),
            target.base, target.offset);
      });
      if (head.op.getIsSplit())
        own.storeScale(query, getState(Greatest, member), total);
    });
  }

private:
  /// `Total` is a sum in each lane. `Factor` scales the sums before the block.
  enum State { Greatest, Total, Factor, kStateRows };

  Value allocate(int64_t floats) {
    return kernel.allocate(team * floats * sizeof(float));
  }
  Value getState(State row, const Index &member) {
    return head.load(state, (member * kStateRows + row) * lanes);
  }
  void setState(State row, const Index &member, Value value) {
    b.store(value, state, (member * kStateRows + row) * lanes);
  }

  void prefetch(const Address &first, int64_t floats) {
    for (int64_t k = 0; k < floats; k += kCacheLineBytes / sizeof(float))
      b.prefetch(first.base, b.getF32Type(), first.offset + k);
  }

  /// The heads of a group take `turn`s at prefetching.
  void weigh(const Index &member, const Index &turn, const Index &first,
             const Index &count) {
    Head own = head.getNeighbour(member);
    Index vectors = b.divide(count + (lanes - 1), lanes),
          row = member * kKeysForOneQuery;
    Value former = getState(Greatest, member);
    Value greatest = carry(vectors, former, [&](const Index &i, Value best) {
      int64_t share = llvm::divideCeil(lanes, group);
      b.loop(0, share, [&](const Index &key) {
        prefetch(own.values.at(first + kKeysForOneQuery +
                               turn * (kKeysForOneQuery / lanes * share) +
                               i * share + key),
                 head.valueSize);
      });
      // Only the last vector may lack keys, and the others need no care.
      Index key = first + i * lanes;
      Value scores = b.choose(
          b.isLess(i, b.divide(count, lanes)), head.type,
          [&] { return score(own, key, std::nullopt); },
          [&] { return score(own, key, first + count); });
      b.store(scores, weights, row + i * lanes);
      return head.keepGreater(best, scores);
    });
    greatest = reduce(vector::CombiningKind::MAXIMUMF, greatest);
    Value factor = head.weigh(former, greatest);
    Value total =
        carry(vectors, b.op<arith::MulFOp>(getState(Total, member), factor),
              [&](const Index &i, Value sum) {
                Value weight =
                    head.weigh(head.load(weights, row + i * lanes), greatest);
                b.store(weight, weights, row + i * lanes);
                return b.op<arith::AddFOp>(sum, weight);
              });
    setState(Greatest, member, greatest);
    setState(Total, member, total);
    setState(Factor, member, factor);
  }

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
  Value score(const Head &member, const Index &first,
              const std::optional<Index> &end) {
    auto keys = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return end ? b.min(first + lane, *end - 1) : first + lane;
    });
    auto add = [&](const Index &k, int64_t size, Sums products) {
      Value own = head.load(member.queries.at(query, k), size, lanes);
      for (auto [key, product] : llvm::zip(keys, products))
        product = b.multiplyAdd(
            own, head.load(member.keys.at(key, k), size, lanes), product);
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
    Value terms =
        head.mask.base ? loadMask(member, first, keys, !end) : Value();
    scores = head.adjust(scores, terms, [&] {
      return b.op<arith::SubIOp>(numbers, head.number(query));
    });
    if (!end)
      return scores;
    return b.op<arith::SelectOp>(b.op<arith::CmpIOp>(arith::CmpIPredicate::ult,
                                                     numbers,
                                                     head.number(*end)),
                                 scores, head.fill(-INFINITY));
  }

  Value loadMask(const Head &member, const Index &first, ArrayRef<Index> keys,
                 bool isWhole) {
    if (isWhole)
      return head.load(member.mask.at(query, first), lanes, lanes);
    return b.join(llvm::map_to_vector(keys, [&](const Index &key) {
      return head.load(member.mask.at(query, key), 1, 1);
    }));
  }

  void mix(const Index &leader, const Index &first, const Index &count) {
    Head own = head.getNeighbour(leader);
    int64_t piece =
        std::clamp<int64_t>(b.isa.registers * 3 / 4 / group, 1, 8) * lanes;
    b.forEachPiece(head.valueSize, piece, [&](const Index &k, int64_t size) {
      int64_t vectors = llvm::divideCeil(size, lanes);
      Sums fresh = b.loop(
          0, count, Sums(group * vectors, head.fill(0)),
          [&](const Index &key, Sums fresh) {
            prefetch(own.keys.at(first + key + kKeysForOneQuery, k), size);
            for (int64_t i = 0; i < vectors; ++i) {
              Value row = head.load(own.values.at(first + key, k + i * lanes),
                                    std::min(lanes, size - i * lanes), lanes);
              for (int64_t member = 0; member < group; ++member) {
                Value weight =
                    b.splat(b.load(b.getF32Type(), weights,
                                   key + (leader + member) * kKeysForOneQuery),
                            lanes);
                fresh[member * vectors + i] =
                    b.multiplyAdd(weight, row, fresh[member * vectors + i]);
              }
            }
            return fresh;
          });
      for (auto [i, sum] : llvm::enumerate(fresh)) {
        Index member = leader + i / vectors;
        Index place = k + member * width + i % vectors * lanes;
        b.store(b.multiplyAdd(head.load(sums, place), getState(Factor, member),
                              sum),
                sums, place);
      }
    });
  }

  Kernel &kernel;
  Emitter &b;
  Head &head;
  int64_t team, group;
  Index query;
  int64_t lanes, width;
  /// Each has a part for each head of the team.
  Value weights, sums, state;
};
} // namespace

void nn::cpu::attendAlone(Kernel &kernel, Head &head, int64_t count,
                          int64_t group, const Index &query) {
  LoneQuery(kernel, head, count, group, query).emit();
}
