// Random numbers, from counter-based generators. The counter is all that
// changes, and it is a state of the model.

#include "Import/TFLite/SubgraphImporter.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Random.h"

#include <numbers>

using namespace mlir;

namespace nn::tflite {

static Type getPairType(Node &node) {
  return node.getIntegerType(64, /*isSigned=*/false);
}

static LogicalResult buildBitGenerator(Node &node) {
  RngAlgorithm algorithm =
      NN_OPTION(node.options<StablehloRngBitGeneratorOptions>(), algorithm);
  bool isThreefry = algorithm == RngAlgorithm::THREEFRY;
  if (!isThreefry && algorithm != RngAlgorithm::PHILOX &&
      algorithm != RngAlgorithm::DEFAULT)
    return node.error() << "algorithm " << static_cast<int>(algorithm)
                        << " is not supported (PHILOX and THREEFRY are)";
  Value state = node.input(0);
  RankedTensorType type = node.getResultType(1);
  int64_t words = getElementBytes(type.getElementType()) / 4;
  bool hasStream = !isThreefry && shapeOf(state) == ArrayRef<int64_t>{3};
  if (failed(node.checkShape(state, "the state", {2 + hasStream})))
    return failure();
  if (elementTypeOf(state) != getPairType(node) || words == 0 ||
      !type.getElementType().isInteger())
    return node.error() << "it needs a uint64 state, and gives integers of 32 "
                        << "or 64 bits";

  int64_t count = words * type.getNumElements();
  Value key = sliceAxis(node, state, 0, 0, 1);
  Value counter = sliceAxis(node, state, 0, 1, 1);
  Value stream = hasStream ? sliceAxis(node, state, 0, 2, 1) : key;
  Value bits = isThreefry ? drawThreefry(node, key, counter, count)
                          : drawPhilox(node, key, counter, stream, count);
  bits = reinterpret(node, node.reshape(bits, {type.getNumElements(), words}),
                     type.getElementType());
  Shape advance(shapeOf(state)[0], 0);
  advance[1] = llvm::divideCeil(count, isThreefry ? 2 : 4);
  return node.yield(
      {node.make<AddOp>(
           state, node.integers(getPairType(node), shapeOf(state), advance)),
       node.reshape(bits, type.getShape())});
}

/// The node's next `count` words. Each run moves its counter on by `blocks`.
static Value drawWords(Node &node, int64_t count, int64_t blocks) {
  SubgraphImporter &importer = node.getImporter();
  Variables &variables = importer.getModel().variables;
  int64_t result = node.getOperator().outputs()->Get(0);
  Variables::Id id =
      variables.findTensor(importer.getGraph(), result,
                           importer.getTensors().getName(result) + "/counter");
  FailureOr<Value> counter =
      variables.read(node, id, RankedTensorType::get({}, getPairType(node)));
  if (failed(counter))
    return {};
  Value next = node.make<AddOp>(*counter, node.like(*counter, blocks));
  if (!next || failed(variables.write(node, id, next)))
    return {};

  // A compiled model has no source of entropy, so without seeds each node has a
  // fixed stream of its own.
  auto options = node.options<RandomOptions>();
  int64_t seed = NN_OPTION(options, seed), stream = NN_OPTION(options, seed2);
  if (seed == 0 && stream == 0)
    stream = ~static_cast<int64_t>(id);
  return drawPhilox(node, node.integers(getPairType(node), {}, seed), *counter,
                    node.integers(getPairType(node), {}, stream), count);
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
  return node.yield(drawClasses(node, logits, words, shape[1],
                                node.getResultType(0).getElementType()));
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
