// Random numbers. Each is a hash of its node's seed, its position and the
// number of the run, which is the model's one state.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Scope.h"
#include "nn/Builders/Expr.h"

#include <numbers>

using namespace mlir;

namespace nn::onnx {

/// The number at `position` in the SplitMix64 sequence that begins at `seed`.
static Expr splitMix(Value seed, Expr position) {
  auto word = [&](uint64_t bits) {
    return position.getBuilder().integers(elementTypeOf(seed), {},
                                          static_cast<int64_t>(bits));
  };
  auto fold = [](Expr x, double shift) {
    return x.apply<XorOp>(x.apply<ShiftRightOp>(shift));
  };
  Expr start = (position + 1.0) * word(0x9e3779b97f4a7c15) + seed;
  Expr stirred = fold(start, 30) * word(0xbf58476d1ce4e5b9);
  return fold(fold(stirred, 27) * word(0x94d049bb133111eb), 31);
}

/// 64 bits for each element. Null after an error.
static Expr drawBits(Node &node, const Dims &shape) {
  ImportState &state = node.getScope().getState();
  if (state.isInLoop)
    node.refuse() << "cannot draw random numbers inside a loop; draw them all "
                     "before it";
  Type word = node.getIntegerType(64, /*isSigned=*/false);
  if (!state.runCount)
    state.runCount = state.body.addArgument(
        getTensorType({}, word), NameLoc::get(node.getStringAttr("run_count")));
  // A compiled model has no source of entropy, so a node without a seed gets a
  // fixed one of its own.
  int64_t given = std::bit_cast<uint32_t>(node.getFloat("seed"));
  Value seed =
      node.integers(word, {}, node.has("seed") ? given : --state.lastSeed);
  Value positions = node.reshape(node.iota(shape.product()), shape);
  Expr position{node, node.convert(positions, word)};
  if (node.hasFailed())
    return {node, {}};
  Value runSeed = splitMix(seed, {node, state.runCount});
  return splitMix(runSeed, position);
}

/// In [0, 1), from the 24 bits that begin at `first`.
static Expr toFraction(Expr bits, double first) {
  constexpr double range = 1 << 24;
  GraphBuilder &b = bits.getBuilder();
  Value field = bits.apply<ShiftRightOp>(first).apply<AndOp>(range - 1);
  return bits.with(
             b.convert(b.convert(field, b.getI32Type()), b.getF32Type())) *
         (1 / range);
}

static Expr drawUniform(Node &node, const Dims &shape) {
  float low = node.getFloat("low"), high = node.getFloat("high", 1);
  return toFraction(drawBits(node, shape), 0).scaledBy(high - low) + low;
}

/// By Box and Muller's transform.
static Expr drawNormal(Node &node, const Dims &shape) {
  Expr bits = drawBits(node, shape);
  Expr aboveZero = -toFraction(bits, 0) + 1.0;
  Expr radius = (aboveZero.apply<LogOp>() * -2.0).apply<SqrtOp>();
  Expr angle = toFraction(bits, 32) * (2 * std::numbers::pi);
  return (radius * angle.apply<CosOp>()).scaledBy(node.getFloat("scale", 1)) +
         node.getFloat("mean");
}

static LogicalResult yieldAs(Node &node, Value numbers, DataType otherwise) {
  node.keepPrecision(0);
  Type element = node.getElement("dtype", otherwise);
  return node.yield(node.convert(numbers, element));
}

template <Expr (*draw)(Node &, const Dims &)>
static LogicalResult buildRandom(Node &node) {
  if (Value model = node.input(0))
    return yieldAs(node, draw(node, dimsOf(model)), node.getStoredType(0));
  if (failed(node.require("shape")))
    return failure();
  return yieldAs(node, draw(node, node.getInts("shape")), DataType::Float);
}

static LogicalResult buildBernoulli(Node &node) {
  Value chances = node.input(0);
  Expr draws = toFraction(drawBits(node, dimsOf(chances)), 0);
  return yieldAs(node, draws.is(Comparison::Less, chances),
                 node.getStoredType(0));
}

/// A sample is the number of classes whose running total it has passed.
static LogicalResult buildMultinomial(Node &node) {
  Value logits = node.input(0);
  if (failed(node.checkRank(logits, "the input", 2)))
    return failure();
  Dims shape{dimsOf(logits)[0], node.getInt("sample_size", 1), 1};
  Value totals = insertAxis(
      node, node.make<CumSumOp>(node.make<SoftmaxOp>(logits, 1), 1), 1);
  Value whole = node.make<ReduceOp>(totals, Reduction::Max, Shape{2});
  Expr draws = toFraction(drawBits(node, shape), 0) * whole;
  Value passed = node.convert(draws.is(Comparison::GreaterEqual, totals),
                              node.getI32Type());
  Value classes = node.make<ReduceOp>(passed, Reduction::Sum, Shape{2});
  return yieldAs(node, removeAxis(node, classes, 2), DataType::Int32);
}

ArrayRef<OpEntry> getRandomOps() {
  constexpr StringLiteral notes = "[Random](#random-numbers)";
  static const OpEntry ops[] = {
      {"Bernoulli", {1}, buildBernoulli, Floats::Wide, notes},
      {"Multinomial", {1}, buildMultinomial, Floats::Wide, notes},
      {"RandomNormal", {0}, buildRandom<drawNormal>, Floats::Stored, notes},
      {"RandomNormalLike", {1}, buildRandom<drawNormal>, Floats::Stored, notes},
      {"RandomUniform", {0}, buildRandom<drawUniform>, Floats::Stored, notes},
      {"RandomUniformLike",
       {1},
       buildRandom<drawUniform>,
       Floats::Stored,
       notes},
  };
  return ops;
}

} // namespace nn::onnx
