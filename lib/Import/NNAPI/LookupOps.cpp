// Table lookups, hashing and sampling.

#include "Node.h"

#include "nn/Builders/Random.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::nnapi {

static Results buildEmbeddingLookup(Node &node) {
  node.require(node.getShape(1).size() >= 2,
               "the values must have rank 2 or more");
  Value ids = node.input(0);
  node.checkRange(ids, 0, node.getShape(1)[0] - 1, "an id");
  return take(node, node.input(1), ids, 0);
}

// A binary search, for all queries at once.
static Results buildHashtableLookup(Node &node) {
  Dim count = node.getShape(2)[0];
  node.expectShape(1, "the keys", {count});
  Expr queries = node.input(0), keys = node.input(1);
  auto getKeys = [&](Value places) {
    return Expr(node, node.make<GatherOp>(keys, places, 0));
  };
  Expr places(node, fillLike(node, queries, node.getShape(0), 0));
  uint64_t most = count.isStatic() ? count.getStatic() : kMaxDimension;
  for (uint64_t step = std::bit_ceil(most) / 2; step > 0; step /= 2) {
    Expr further = (places + Dim(step)).min(count - 1);
    places = further.where(getKeys(further) <= queries, places);
  }
  Expr isHit = getKeys(places).equals(queries);
  Value rows = places.where(isHit, -1);
  return {take(node, node.rawInput(2), rows, 0),
          isHit.as(node.getIntegerType(8, /*isSigned=*/false))};
}

namespace {
/// FarmHash's Fingerprint64, of each row of bytes on a tensor's last axis. The
/// algorithm's variables have no meaning to name them by.
class Fingerprint {
public:
  /// A row has at least four bytes. The result keeps an axis of size 1.
  static Expr of(Expr keys, int64_t length) {
    Fingerprint hash(keys, length);
    return length <= 16   ? hash.ofShortKey()
           : length <= 64 ? hash.ofMediumKey()
                          : hash.ofLongKey();
  }

private:
  static constexpr uint64_t k0 = 0xc3a5c85c97cb3127, k1 = 0xb492b66fbe98f273,
                            k2 = 0x9ae16a3b2f90404f;
  using Pair = std::pair<Expr, Expr>;

  Fingerprint(Expr keys, int64_t length)
      : b(keys.getBuilder()), keys(keys), length(length),
        last(rankOf(keys) - 1), type(b.getIntegerType(64, /*isSigned=*/false)) {
  }

  Expr word(uint64_t bits) const {
    return {b, b.integers(type, {}, static_cast<int64_t>(bits))};
  }
  Expr fetch(int64_t offset, int64_t bytes = 8) const {
    Type element = b.getIntegerType(8 * bytes, /*isSigned=*/false);
    return Expr(b, reinterpret(b, keys.slice(last, offset, bytes), element))
        .as(type)
        .expand(last);
  }
  static Expr rotate(Expr x, double bits) {
    Expr low = x.apply<ShiftRightOp>(bits);
    return low.apply<OrOp>(x.apply<ShiftLeftOp>(64 - bits));
  }
  static Expr mix(Expr x) {
    return x.apply<XorOp>(x.apply<ShiftRightOp>(47.0));
  }
  static Expr join(Expr u, Expr v, Expr factor) {
    return mix(v.apply<XorOp>(mix(u.apply<XorOp>(v) * factor)) * factor) *
           factor;
  }

  Expr ofShortKey() const {
    Expr factor = word(k2 + 2 * length);
    if (length < 8) {
      Expr head = fetch(0, 4) * 8 + Dim(length);
      return join(head, fetch(length - 4, 4), factor);
    }
    Expr head = fetch(0) + word(k2), tail = fetch(length - 8);
    Expr first = rotate(tail, 37) * factor + head;
    return join(first, (rotate(head, 25) + tail) * factor, factor);
  }

  Expr ofMediumKey() const {
    Expr factor = word(k2 + 2 * length);
    auto stir = [&](Expr p, Expr q, Expr r, Expr s, Expr shift) -> Pair {
      return {rotate(p + q, 43) + rotate(r, 30) + s,
              p + rotate(q + shift, 18) + r};
    };
    Expr head = fetch(0) * word(length <= 32 ? k1 : k2), next = fetch(8);
    Expr tail = fetch(length - 8) * factor;
    auto [y, other] =
        stir(head, next, tail, fetch(length - 16) * word(k2), word(k2));
    Expr z = join(y, other, factor);
    if (length <= 32)
      return z;
    Expr e = fetch(16) * factor, f = fetch(24);
    Expr g = (y + fetch(length - 32)) * factor;
    auto [u, v] = stir(e, f, g, (z + fetch(length - 24)) * factor, head);
    return join(u, v, factor);
  }

  Pair absorb(int64_t offset, Expr p, Expr q) const {
    Expr first = p + fetch(offset), end = fetch(offset + 24);
    Expr sum = first + fetch(offset + 8) + fetch(offset + 16);
    return {sum + end, rotate(q + first + end, 21) + rotate(sum, 44) + first};
  }

  Expr ofLongKey() const {
    constexpr uint64_t seed = 81, start = seed * k1 + 113;
    Expr x = fetch(0) + word(seed * k2), y = word(start);
    Expr z = mix(word(start * k2 + 113)) * word(k2);
    Pair v{word(0), word(0)}, w = v;
    auto advance = [&](int64_t at, Expr factor, double weight) {
      x = rotate(x + y + v.first + fetch(at + 8), 37) * factor;
      y = rotate(y + v.second + fetch(at + 48), 42) * factor;
      x = x.apply<XorOp>(w.second.scaledBy(weight));
      y = y + v.first.scaledBy(weight) + fetch(at + 40);
      z = rotate(z + w.first, 33) * factor;
      v = absorb(at, v.second * factor, x + w.first);
      w = absorb(at + 32, z + w.second, y + fetch(at + 16));
      std::swap(x, z);
    };
    for (int64_t at = 0; at + 64 < length; at += 64)
      advance(at, word(k1), 1);
    Expr factor = (z & 0xff) * 2 + word(k1);
    w.first = w.first + Dim((length - 1) % 64);
    v.first = v.first + w.first;
    w.first = w.first + v.first;
    advance(length - 64, factor, 9);
    Expr u = join(v.first, w.first, factor) + mix(y) * word(k0) + z;
    return join(u, join(v.second, w.second, factor) + x, factor);
  }

  GraphBuilder &b;
  Expr keys;
  int64_t length, last;
  Type type;
};
} // namespace

static Results buildLshProjection(Node &node) {
  constexpr int64_t kDense = 2, kSparse = 3, kMaxBits = 32;
  Dims seeds = node.getShape(0), shape = node.getShape(1);
  int64_t mode = node.getInt(3, "the mode", 1, kSparse);
  Dim rows = shape[0], count = seeds.product();
  Dim width =
      shape.dropFront().product() * node.describeInput(1).getElementBytes();
  node.require(node.has(2) == (mode == kDense),
               "it takes weights if, and only if, it is dense");
  node.expectShape(2, "the weights", {rows});
  node.require(seeds.isStatic() && width.isStatic(),
               "the seeds' and the rows' sizes cannot change during a run");
  node.checkRange(seeds[1], 1, kMaxBits, "the number of bits in a hash");

  // A key is a seed's bytes, and then a row's.
  Type byte = node.getIntegerType(8, /*isSigned=*/false);
  Expr head(node, reinterpret(node, node.input(0), byte));
  Expr tail(node, reinterpret(node, toPlain(node, node.getStored()[1]), byte));
  Expr keys(
      node,
      node.concat(
          {head.reshape({count, 1, 4}).broadcast({count, rows, 4}),
           tail.reshape({1, rows, width}).broadcast({count, rows, width})},
          2));
  if (node.hasFailed())
    return {};
  Expr terms = Fingerprint::of(keys, 4 + width.getStatic())
                   .as(node.getI64Type())
                   .as(node.getF64Type());
  if (node.has(2))
    terms = terms * node.input(2).as(node.getF64Type()).expand(1);
  Expr bits = (terms.sum(1) > 0).toIndex();
  if (mode == kDense)
    return bits.reshape({count});
  Expr places =
      Expr(node, node.iota(seeds[1])).slice(0, seeds[1] - 1, seeds[1], -1);
  Expr hashes =
      bits.reshape(seeds).apply<ShiftLeftOp>(places).sum(1).reshape({seeds[0]});
  if (mode != kSparse)
    return hashes;
  return hashes + Expr(node, node.iota(seeds[0])).apply<ShiftLeftOp>(seeds[1]);
}

static Results buildMultinomial(Node &node) {
  int64_t samples = node.getInt(1, "the number of samples", 1);
  Dim batch = node.getShape(0)[0];
  node.expectShape(2, "the seeds", {2});
  if (!node.require(batch.isStatic(), "the batch cannot change during a run"))
    return {};
  Type word = node.getIntegerType(64, /*isSigned=*/false);
  Expr given = node.input(2), seeds = given.as(node.getI64Type()).as(word);
  Expr key = seeds.slice(0, 0, 1);
  if (std::optional<Dims> known = getKnownElements(given);
      !known || !known->isStatic() || *known == Dims{0, 0}) {
    Value &entropy = node.model.entropy;
    if (!entropy)
      entropy = node.model.body.addArgument(getTensorType({}, word),
                                            node.getUnknownLoc());
    key = key.where(seeds.reduce(Reduction::Max, 0) > 0, entropy);
  }
  Value counter = key.with(0), stream = seeds.slice(0, 1, 1);
  Value words =
      drawPhilox(node, key, counter, stream, 2 * batch.getStatic() * samples);
  return drawClasses(node, node.input(0), words, samples, node.getI32Type());
}

ArrayRef<OpEntry> getLookupOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_EMBEDDING_LOOKUP, buildEmbeddingLookup},
      {ANEURALNETWORKS_HASHTABLE_LOOKUP, buildHashtableLookup},
      {ANEURALNETWORKS_LSH_PROJECTION, buildLshProjection},
      {ANEURALNETWORKS_RANDOM_MULTINOMIAL, buildMultinomial},
  };
  return ops;
}

} // namespace nn::nnapi
