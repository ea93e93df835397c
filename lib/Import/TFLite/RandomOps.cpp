// Random numbers, from counter-based generators. The counter is all that
// changes, and it is a state of the model.

#include "SubgraphImporter.h"

#include "nn/Dialect/Decompose.h"

#include <numbers>

using namespace mlir;

namespace nn::tflite {

namespace {
/// Scrambles counters. All its operands are uint64, or else uint32 words.
class Generator {
public:
  explicit Generator(Node &node)
      : b(node), word(node.getIntegerType(32, /*isSigned=*/false)),
        pair(node.getIntegerType(64, /*isSigned=*/false)) {}

  /// The first `count` words of Philox-4x32-10, from `counter` on.
  Value philox(Value key, Value counter, Value stream, int64_t count) {
    int64_t blocks = llvm::divideCeil(count, 4);
    auto [k0, k1] = split(key);
    auto [x0, x1] = split(countFrom(counter, blocks));
    auto [x2, x3] = split(stream);
    for (int round = 0; round < 10; ++round) {
      auto [low0, high0] = multiply(x0, 0xd2511f53);
      auto [low2, high2] = multiply(x2, 0xcd9e8d57);
      x0 = b.make<XorOp>(b.make<XorOp>(high2, x1), k0);
      x2 = b.make<XorOp>(b.make<XorOp>(high0, x3), k1);
      x1 = low2;
      x3 = low0;
      k0 = b.make<AddOp>(k0, b.like(k0, 0x9e3779b9));
      k1 = b.make<AddOp>(k1, b.like(k1, 0xbb67ae85));
    }
    return interleave({x0, x1, x2, x3}, blocks, count);
  }

  /// The same for Threefry-2x32-20.
  Value threefry(Value key, Value counter, int64_t count) {
    constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
    int64_t blocks = llvm::divideCeil(count, 2);
    auto [k0, k1] = split(key);
    Value mixed = b.make<XorOp>(k0, k1);
    std::array keys{k0, k1, b.make<XorOp>(mixed, b.like(k0, 0x1bd11bda))};
    auto [x0, x1] = split(countFrom(counter, blocks));
    for (int round = 0;; ++round) {
      if (int turn = round / 4; round % 4 == 0) {
        x0 = b.make<AddOp>(x0, keys[turn % 3]);
        x1 = b.make<AddOp>(
            x1, b.make<AddOp>(keys[(turn + 1) % 3], b.like(x1, turn)));
      }
      if (round == 20)
        return interleave({x0, x1}, blocks, count);
      x0 = b.make<AddOp>(x0, x1);
      x1 = b.make<XorOp>(rotate(x1, rotations[round % 8]), x0);
    }
  }

  Node &b;
  Type word, pair;

private:
  Value countFrom(Value counter, int64_t blocks) {
    return b.make<AddOp>(counter, b.convert(b.iota(blocks), pair));
  }
  /// The low word and the high.
  std::pair<Value, Value> split(Value x) {
    return {b.convert(x, word),
            b.convert(b.make<ShiftRightOp>(x, b.like(x, 32)), word)};
  }
  std::pair<Value, Value> multiply(Value x, uint32_t factor) {
    x = b.convert(x, pair);
    return split(b.make<MulOp>(x, b.like(x, factor)));
  }
  Value rotate(Value x, int bits) {
    Value high = b.make<ShiftLeftOp>(x, b.like(x, bits));
    return b.make<OrOp>(high, b.make<ShiftRightOp>(x, b.like(x, 32 - bits)));
  }
  Value interleave(SmallVector<Value> words, int64_t blocks, int64_t count) {
    for (Value &each : words)
      each = b.reshape(each, {blocks, 1});
    Value all = b.reshape(b.concat(words, 1), {blocks * std::ssize(words)});
    return sliceAxis(b, all, 0, 0, count);
  }
};
} // namespace

static LogicalResult buildBitGenerator(Node &node) {
  RngAlgorithm algorithm =
      node.laterOptions<StablehloRngBitGeneratorOptions>().algorithm();
  bool isThreefry = algorithm == RngAlgorithm::THREEFRY;
  if (!isThreefry && algorithm != RngAlgorithm::PHILOX &&
      algorithm != RngAlgorithm::DEFAULT)
    return node.error() << "algorithm " << static_cast<int>(algorithm)
                        << " is not supported (PHILOX and THREEFRY are)";
  Generator generator(node);
  Value state = node.input(0);
  RankedTensorType type = node.getResultType(1);
  int64_t words = getElementBytes(type.getElementType()) / 4;
  bool hasStream = !isThreefry && shapeOf(state) == ArrayRef<int64_t>{3};
  if (failed(node.checkShape(state, "the state", {2 + hasStream})))
    return failure();
  if (elementTypeOf(state) != generator.pair || words == 0 ||
      !type.getElementType().isInteger())
    return node.error() << "it needs a uint64 state, and gives integers of 32 "
                        << "or 64 bits";

  int64_t count = words * type.getNumElements();
  Value key = sliceAxis(node, state, 0, 0, 1);
  Value counter = sliceAxis(node, state, 0, 1, 1);
  Value stream = hasStream ? sliceAxis(node, state, 0, 2, 1) : key;
  Value bits = isThreefry ? generator.threefry(key, counter, count)
                          : generator.philox(key, counter, stream, count);
  bits = reinterpret(node, node.reshape(bits, {type.getNumElements(), words}),
                     type.getElementType());
  Shape advance(shapeOf(state)[0], 0);
  advance[1] = llvm::divideCeil(count, isThreefry ? 2 : 4);
  return node.yield(
      {node.make<AddOp>(state,
                        node.integers(generator.pair, shapeOf(state), advance)),
       node.reshape(bits, type.getShape())});
}

/// The node's next `count` words. Each run moves its counter on by `blocks`.
static Value drawWords(Node &node, int64_t count, int64_t blocks) {
  Generator generator(node);
  SubgraphImporter &importer = node.getImporter();
  Variables &variables = importer.getModel().variables;
  int64_t result = node.getOperator().outputs()->Get(0);
  Variables::Id id =
      variables.findTensor(importer.getGraph(), result,
                           importer.getTensors().getName(result) + "/counter");
  FailureOr<Value> counter =
      variables.read(node, id, RankedTensorType::get({}, generator.pair));
  if (failed(counter))
    return {};
  Value next = node.make<AddOp>(*counter, node.like(*counter, blocks));
  if (!next || failed(variables.write(node, id, next)))
    return {};

  // A compiled model has no source of entropy, so without seeds each node has a
  // fixed stream of its own.
  const auto &options = node.options<RandomOptions>();
  int64_t seed = options.seed(), stream = options.seed2();
  if (seed == 0 && stream == 0)
    stream = ~static_cast<int64_t>(id);
  return generator.philox(node.integers(generator.pair, {}, seed), *counter,
                          node.integers(generator.pair, {}, stream), count);
}

/// Numbers in [0, 1), from as many low bits as their fraction has.
static Value toFractions(Node &node, Value bits, FloatType type) {
  double range = std::ldexp(1.0, type.getFPMantissaWidth() - 1);
  Value fraction =
      node.convert(node.make<AndOp>(bits, node.like(bits, range - 1)), type);
  return node.make<MulOp>(fraction, node.like(fraction, 1 / range));
}

/// Box and Muller's transform, from each pair of uniform numbers to another.
static Value toNormal(Node &node, Value uniform, int64_t pairs) {
  Value first = node.clamp(sliceAxis(node, uniform, 0, 0, pairs, 2), 1e-7F, 1);
  Value radius = node.make<SqrtOp>(
      node.make<MulOp>(node.make<LogOp>(first), node.scalar(-2)));
  Value angle = node.make<MulOp>(sliceAxis(node, uniform, 0, 1, pairs, 2),
                                 node.scalar(2 * std::numbers::pi));
  SmallVector<Value> columns{node.make<SinOp>(angle), node.make<CosOp>(angle)};
  for (Value &column : columns)
    column = insertAxis(node, node.make<MulOp>(column, radius), 1);
  return node.reshape(node.concat(columns, 1), {2 * pairs});
}

template <bool isNormal>
static LogicalResult buildRandom(Node &node) {
  FailureOr<Shape> shape = node.getInts(0, "the shape");
  if (failed(shape))
    return failure();
  if (!isWithinLimits(*shape))
    return node.error() << "the shape " << formatList(*shape)
                        << " is negative or too large";
  int64_t count = countElements(*shape), blocks = llvm::divideCeil(count, 4);
  Value words = drawWords(node, 4 * blocks, blocks);
  if (!words)
    return failure();
  Value numbers = toFractions(node, words, node.getF32Type());
  if (isNormal)
    numbers = toNormal(node, numbers, 2 * blocks);
  return node.yield(
      node.reshape(sliceAxis(node, numbers, 0, 0, count), *shape));
}

/// A sample is the number of classes whose running total it has passed.
static LogicalResult buildMultinomial(Node &node) {
  Value logits = node.input(0);
  FailureOr<Shape> samples = node.getInts(1, "the number of samples", 1);
  if (failed(samples) || failed(node.checkRank(logits, "the logits", 2)))
    return failure();
  Shape shape{shapeOf(logits)[0], samples->front()};
  if (!isWithinLimits(shape))
    return node.error() << "cannot draw " << formatList(shape) << " samples";
  // TensorFlow sets aside far more numbers than it uses.
  int64_t count = countElements(shape);
  Value words =
      drawWords(node, 2 * count, 512 * shape[0] * llvm::alignTo(shape[1], 4));
  if (!words)
    return failure();
  // The first word of each pair is the high one.
  words = sliceAxis(node, node.reshape(words, {count, 2}), 1, 1, 2, -1);
  Value draws = toFractions(node, reinterpret(node, words, node.getI64Type()),
                            node.getF64Type());

  Value never = node.scalar(-INFINITY);
  Value isFinite =
      node.compare(logits, Comparison::Less, node.scalar(INFINITY));
  Value chances = node.make<SoftmaxOp>(node.select(isFinite, logits, never), 1);
  Value totals =
      node.make<CumSumOp>(node.convert(chances, node.getF64Type()), 1);
  Value whole = node.make<ReduceOp>(totals, Reduction::Max, Shape{1});
  draws = node.make<MulOp>(node.reshape(draws, shape), whole);
  Value totalsByRow = insertAxis(node, totals, 1);
  Value isPassed = node.compare(totalsByRow, Comparison::LessEqual,
                                insertAxis(node, draws, 2));
  Value classes = node.make<ReduceOp>(
      node.convert(isPassed, node.getResultType(0).getElementType()),
      Reduction::Sum, Shape{2});
  return node.yield(node.reshape(classes, shape));
}

ArrayRef<OpEntry> getRandomOps() {
  constexpr StringLiteral hasState = "Its counter is a state of the model";
  static const OpEntry ops[] = {
      {"MULTINOMIAL", {2}, buildMultinomial, hasState, Takes::StaticShapes},
      {"RANDOM_STANDARD_NORMAL",
       {1},
       buildRandom<true>,
       hasState,
       Takes::StaticShapes},
      {"RANDOM_UNIFORM",
       {1},
       buildRandom<false>,
       hasState,
       Takes::StaticShapes},
      {"STABLEHLO_RNG_BIT_GENERATOR",
       {1, 1, 2},
       buildBitGenerator,
       "",
       Takes::StaticShapes},
  };
  return ops;
}

} // namespace nn::tflite
