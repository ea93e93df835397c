// Table lookups, hashing and sampling.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Fingerprint.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Quantization.h"
#include "nn/Builders/Random.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::nnapi {

static LogicalResult buildEmbeddingLookup(Node &node) {
  node.require(node.getShape(1).size() >= 2,
               "the values must have rank 2 or more");
  Value ids = node.input(0);
  node.checkRange(ids, 0, node.getShape(1)[0] - 1, "an id");
  return node.yield(take(node, node.input(1), ids, 0));
}

// A binary search, for all queries at once.
static LogicalResult buildHashtableLookup(Node &node) {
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
  return node.yield({take(node, node.rawInput(2), rows, 0),
                     isHit.as(node.getIntegerType(8, /*isSigned=*/false))});
}

static LogicalResult buildLshProjection(Node &node) {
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
  Expr tail(node,
            reinterpret(node, toStorage(node, node.getInputs()[1]), byte));
  Expr keys(
      node,
      node.concat(
          {head.reshape({count, 1, 4}).broadcast({count, rows, 4}),
           tail.reshape({1, rows, width}).broadcast({count, rows, width})},
          2));
  if (node.hasFailed())
    return failure();
  Expr terms = fingerprint64(keys, 4 + width.getStatic())
                   .as(node.getI64Type())
                   .as(node.getF64Type());
  if (node.has(2))
    terms = terms * node.input(2).as(node.getF64Type()).expand(1);
  Expr bits = (terms.sum(1) > 0).toIndex();
  if (mode == kDense)
    return node.yield(bits.reshape({count}));
  Expr places =
      Expr(node, node.iota(seeds[1])).slice(0, seeds[1] - 1, seeds[1], -1);
  Expr hashes =
      bits.reshape(seeds).apply<ShiftLeftOp>(places).sum(1).reshape({seeds[0]});
  if (mode != kSparse)
    return node.yield(hashes);
  return node.yield(
      hashes + Expr(node, node.iota(seeds[0])).apply<ShiftLeftOp>(seeds[1]));
}

static LogicalResult buildMultinomial(Node &node) {
  int64_t samples = node.getInt(1, "the number of samples", 1);
  Dim batch = node.getShape(0)[0];
  node.expectShape(2, "the seeds", {2});
  if (!node.require(batch.isStatic(), "the batch cannot change during a run"))
    return failure();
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
  return node.yield(
      drawClasses(node, node.input(0), words, samples, node.getI32Type()));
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
