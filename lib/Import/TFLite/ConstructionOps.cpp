// Ops that make a tensor from a shape, a pattern or a constant.

#include "OpTable.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/Constants.h"
#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::tflite {

/// As int64 if that is the result's stored type, or else as int32.
static Value makeIndices(Node &node, size_t result, ArrayRef<int64_t> shape,
                         ArrayRef<int64_t> values) {
  bool isWide = node.getStoredResult(result).type() == TensorType::INT64;
  return node.integers(node.getIntegerType(isWide ? 64 : 32), shape, values);
}

static LogicalResult buildShape(Node &node) {
  Value input = node.input(0);
  return node.yield(makeIndices(node, 0, rankOf(input), shapeOf(input)));
}

static LogicalResult buildRank(Node &node) {
  return node.yield(makeIndices(node, 0, {}, rankOf(node.input(0))));
}

static LogicalResult buildBroadcastArgs(Node &node) {
  FailureOr<Shape> first = node.getInts(0, "the first shape");
  if (failed(first))
    return failure();
  FailureOr<Shape> second = node.getInts(1, "the second shape");
  if (failed(second))
    return failure();
  std::optional<Dims> shape = broadcastShapes(*first, *second);
  if (!shape)
    return node.error() << "shapes " << formatList(*first) << " and "
                        << formatList(*second) << " do not broadcast";
  return node.yield(
      makeIndices(node, 0, std::ssize(*shape), shape->getStatic()));
}

static LogicalResult buildFill(Node &node) {
  FailureOr<Shape> shape = node.getInts(0, "the shape");
  if (failed(shape))
    return failure();
  return node.yield(node.broadcast(node.reshape(node.input(1), {}), *shape));
}

static LogicalResult buildZerosLike(Node &node) {
  return node.yield(fillLike(node, node.input(0), shapeOf(node.input(0)), 0));
}

static LogicalResult buildRange(Node &node) {
  Value start = node.reshape(node.input(0), {});
  Value delta = node.reshape(node.input(2), {});
  Value back = node.make<SubOp>(start, node.reshape(node.input(1), {}));
  Value steps = node.convert(node.make<NegOp>(floorDivide(node, back, delta)),
                             node.getI64Type());
  Value isStuck = node.compare(delta, Comparison::Equal, node.like(delta, 0));
  if (node.hasFailed())
    return failure();
  std::optional<Shape> counts = readIntegers(steps);
  if (!counts)
    return node.refuseRunTimeShape("each of the start, the limit and the step");
  int64_t count = counts->front();
  if (count < 0 || readIntegers(isStuck) != Shape{0})
    return node.error() << "the step does not lead from the start to the limit";
  Value indices = node.convert(node.iota(count), elementTypeOf(start));
  if (!indices || !elementTypeOf(start).isF32())
    return node.yield(
        node.make<AddOp>(node.make<MulOp>(indices, delta), start));

  // LiteRT adds step after step, and its rounding errors add up.
  auto read = [](Value scalar) {
    return ConstantBytes(getConstantElements(scalar)).at<float>(0);
  };
  std::vector<float> values(count, read(delta));
  std::exclusive_scan(values.begin(), values.end(), values.begin(),
                      read(start));
  return node.yield(node.floats(count, values));
}

static LogicalResult buildOneHot(Node &node) {
  Value indices = node.input(0);
  int64_t rank = rankOf(indices) + 1;
  FailureOr<Shape> depth = node.getInts(1, "the depth", 1);
  if (failed(depth) || failed(node.checkAtLeast(*depth, "the depth", 0)))
    return failure();
  FailureOr<int64_t> axis =
      node.resolveAxis(node.options<OneHotOptions>().axis(), rank);
  if (failed(axis))
    return failure();
  indices = toIndices(node, insertAxis(node, indices, *axis));
  if (!indices)
    return failure();
  Value classes = node.convert(node.iota(depth->front(), *axis, rank),
                               elementTypeOf(indices));
  Value on = node.reshape(node.input(2), {});
  Value off = node.reshape(node.input(3), {});
  return node.yield(
      node.select(node.compare(indices, Comparison::Equal, classes), on, off));
}

static Value isOnDiagonal(Node &node, int64_t rows, int64_t columns) {
  Value row = node.iota(rows, 0, 2);
  return node.compare(row, Comparison::Equal, node.iota(columns));
}

static LogicalResult buildMatrixDiag(Node &node) {
  Value diagonal = node.input(0);
  if (failed(node.checkMinRank(diagonal, "the diagonal", 1)))
    return failure();
  int64_t size = shapeOf(diagonal).back();
  Value rows = insertAxis(node, diagonal, rankOf(diagonal) - 1);
  Value zero = node.like(diagonal, 0);
  return node.yield(node.select(isOnDiagonal(node, size, size), rows, zero));
}

static LogicalResult buildMatrixSetDiag(Node &node) {
  Value input = node.input(0), diagonal = node.input(1);
  if (failed(node.checkMinRank(input, "the input", 2)))
    return failure();
  Shape shape(shapeOf(input));
  int64_t columns = shape.pop_back_val(), rows = shape.back();
  shape.back() = std::min(rows, columns);
  if (failed(node.checkShape(diagonal, "the diagonal", shape)))
    return failure();
  diagonal = insertAxis(node, diagonal, rankOf(diagonal) - (columns <= rows));
  return node.yield(
      node.select(isOnDiagonal(node, rows, columns), diagonal, input));
}

static LogicalResult buildWhere(Node &node) {
  Value holds = node.convert(node.input(0), node.getI1Type());
  if (!holds)
    return failure();
  std::optional<Shape> flags = readIntegers(holds);
  if (!flags)
    return node.refuseRunTimeShape("the condition");
  Shape strides = getStrides(shapeOf(holds)), points;
  for (auto [offset, flag] : llvm::enumerate(*flags))
    if (flag)
      points.append(delinearize(offset, strides));
  int64_t count = std::ssize(*flags) - llvm::count(*flags, 0);
  return node.yield(makeIndices(node, 0, {count, rankOf(holds)}, points));
}

static LogicalResult buildUnique(Node &node) {
  Value input = node.input(0), bits = input;
  if (failed(node.checkRank(input, "the input", 1)))
    return failure();
  // Adding zero makes the two zeros one.
  if (elementTypeOf(input).isF32())
    bits = reinterpret(node, node.make<AddOp>(input, node.scalar(0)),
                       node.getI32Type());
  std::optional<Shape> keys = readIntegers(bits);
  if (!keys)
    return node.refuseRunTimeShape("the input");
  std::map<int64_t, int64_t> numbers;
  Shape firsts, indices;
  for (auto [position, key] : llvm::enumerate(*keys)) {
    auto [entry, isNew] = numbers.try_emplace(key, firsts.size());
    if (isNew)
      firsts.push_back(position);
    indices.push_back(entry->second);
  }
  Value picks = node.integers(node.getI32Type(), std::ssize(firsts), firsts);
  return node.yield({node.make<GatherOp>(input, picks, 0),
                     makeIndices(node, 1, shapeOf(input), indices)});
}

ArrayRef<OpEntry> getConstructionOps() {
  static const OpEntry ops[] = {
      {"BROADCAST_ARGS", {2}, buildBroadcastArgs, "Of constants"},
      {"FILL", {2}, buildFill},
      {"MATRIX_DIAG", {1}, buildMatrixDiag},
      {"MATRIX_SET_DIAG", {2}, buildMatrixSetDiag},
      {"ONE_HOT", {4}, buildOneHot},
      {"RANGE", {3}, buildRange, "Of constants"},
      {"RANK", {1}, buildRank, "Gives a constant"},
      {"SHAPE", {1}, buildShape, "Gives a constant"},
      {"UNIQUE", {1, 1, 2}, buildUnique, "Of a constant"},
      {"WHERE", {1}, buildWhere, "Of a constant"},
      {"ZEROS_LIKE", {1}, buildZerosLike},
  };
  return ops;
}

} // namespace nn::tflite
