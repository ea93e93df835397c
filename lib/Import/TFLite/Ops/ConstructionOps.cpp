// Ops that make a tensor from a shape, a pattern or a constant.

#include "Import/TFLite/OpTable.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Reductions.h"
#include "nn/Dialect/Shape/SizeRules.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;

namespace nn::tflite {

/// A longer one is cheaper to compute than to store.
constexpr int64_t kMaxStoredRange = 1 << 16;

/// As int64 if that is the result's stored type, or else as int32.
static Type getIndexElement(Node &node, size_t result) {
  bool isWide = node.getStoredResult(result).type() == TensorType::INT64;
  return node.getIntegerType(isWide ? 64 : 32);
}

static Value makeIndices(Node &node, size_t result, ArrayRef<int64_t> shape,
                         const Dims &values) {
  return node.sizes(getIndexElement(node, result), shape, values);
}

static LogicalResult buildShape(Node &node) {
  Value input = node.input(0);
  return node.yield(makeIndices(node, 0, rankOf(input), dimsOf(input)));
}

static LogicalResult buildRank(Node &node) {
  return node.yield(makeIndices(node, 0, {}, {rankOf(node.input(0))}));
}

static LogicalResult buildBroadcastArgs(Node &node) {
  FailureOr<Dims> first = node.getDims(0, "the first shape");
  if (failed(first))
    return failure();
  FailureOr<Dims> second = node.getDims(1, "the second shape");
  if (failed(second))
    return failure();
  SizeRules rules;
  std::optional<Dims> shape = rules.broadcast(*first, *second);
  std::string mismatch = "shapes " + formatList(*first) + " and " +
                         formatList(*second) + " do not broadcast";
  if (!shape)
    return node.error() << mismatch;
  if (failed(node.requireAtMost(Dims(rules.pending.size(), 0), rules.pending,
                                mismatch)))
    return failure();
  return node.yield(makeIndices(node, 0, std::ssize(*shape), *shape));
}

static LogicalResult buildFill(Node &node) {
  FailureOr<Dims> shape = node.getDims(0, "the shape");
  if (failed(shape))
    return failure();
  return node.yield(node.broadcast(node.reshape(node.input(1), {}), *shape));
}

static LogicalResult buildZerosLike(Node &node) {
  return node.yield(fillLike(node, node.input(0), dimsOf(node.input(0)), 0));
}

static FailureOr<Dim> countSteps(Node &node, Expr start, Expr limit,
                                 Expr delta) {
  constexpr StringLiteral astray =
      "the step does not lead from the start to the limit";
  Value leads = ((delta > 0) & (start <= limit))
                    .apply<OrOp>((delta < 0) & (start >= limit));
  if (node.hasFailed())
    return failure();
  if (readIntegers(leads) == Shape{0})
    return node.error() << astray;
  node.check(leads, astray);
  std::optional<Dims> span = getKnownElements(limit - start),
                      step = getKnownElements(delta);
  if (span && step && !span->isStatic())
    return maxOf(ceilDiv(span->front(), step->front()), 0);
  FailureOr<Dims> count = node.readDims(
      elementTypeOf(start).isInteger()
          ? countRangeSteps(start, limit, delta)
          : ((limit - start) / delta).apply<CeilOp>().as(node.getI64Type()));
  if (failed(count))
    return failure();
  return count->front();
}

static LogicalResult buildRange(Node &node) {
  auto getScalar = [&](size_t index) {
    return Expr(node, node.input(index)).reshape({});
  };
  Expr start = getScalar(0), delta = getScalar(2);
  FailureOr<Dim> count = countSteps(node, start, getScalar(1), delta);
  if (failed(count))
    return failure();
  if (!elementTypeOf(start).isF32())
    return node.yield(
        Value(Expr(node, node.iota(*count)).as(elementTypeOf(start)) * delta +
              start));

  // LiteRT adds step after step, and its rounding errors add up.
  if (count->isStatic() && count->getStatic() <= kMaxStoredRange) {
    auto read = [](Value scalar) {
      return ConstantBytes(getConstantElements(scalar)).at<float>(0);
    };
    std::vector<float> values(count->getStatic(), read(delta));
    std::exclusive_scan(values.begin(), values.end(), values.begin(),
                        read(start));
    return node.yield(node.floats(count->getStatic(), values));
  }
  FailureOr<Values> results = buildCountedLoop(
      node, *count, start,
      [&](GraphBuilder &b, Dim, ValueRange last) -> FailureOr<Iteration> {
        return Iteration{{}, {Expr(b, last[0]) + delta}, {last[0]}};
      });
  return failed(results) ? failure() : node.yield(results->back());
}

static LogicalResult buildOneHot(Node &node) {
  Value indices = node.input(0);
  int64_t rank = rankOf(indices) + 1;
  FailureOr<Dims> depth = node.getDims(1, "the depth", 1);
  if (failed(depth) || failed(node.requireSizes(*depth, "the depth")))
    return failure();
  FailureOr<int64_t> axis =
      node.resolveAxis(NN_OPTION(node.options<OneHotOptions>(), axis), rank);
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

static Value isOnDiagonal(Node &node, Dim rows, Dim columns) {
  Value row = node.iota(rows, 0, 2);
  return node.compare(row, Comparison::Equal, node.iota(columns));
}

static LogicalResult buildMatrixDiag(Node &node) {
  Value diagonal = node.input(0);
  if (failed(node.checkMinRank(diagonal, "the diagonal", 1)))
    return failure();
  Dim size = dimsOf(diagonal).back();
  Value rows = insertAxis(node, diagonal, rankOf(diagonal) - 1);
  Value zero = node.like(diagonal, 0);
  return node.yield(node.select(isOnDiagonal(node, size, size), rows, zero));
}

static LogicalResult buildMatrixSetDiag(Node &node) {
  Value input = node.input(0), diagonal = node.input(1);
  if (failed(node.checkMinRank(input, "the input", 2)))
    return failure();
  Dims shape = dimsOf(input);
  Dim columns = shape.pop_back_val(), rows = shape.back();
  shape.back() = minOf(rows, columns);
  if (failed(node.checkShape(diagonal, "the diagonal", shape)))
    return failure();
  int64_t last = rankOf(diagonal) - 1;
  bool isTall = isAlwaysAtMost(columns, rows);
  if (!isTall && !isAlwaysAtMost(rows, columns))
    diagonal = take(node, diagonal, node.iota(rows), last);
  diagonal = insertAxis(node, diagonal, last + !isTall);
  return node.yield(
      node.select(isOnDiagonal(node, rows, columns), diagonal, input));
}

/// A row with the coordinates of each true element.
static Value findPoints(Node &node, Value holds) {
  Dims shape = dimsOf(holds);
  Value offsets = findTrue(node, node.reshape(holds, {shape.product()}));
  auto toRow = [&](const Dims &values) {
    return node.sizes(node.getI32Type(), rankOf(holds), values);
  };
  Value steps =
      node.make<DivOp>(insertAxis(node, offsets, 1), toRow(shape.getStrides()));
  return node.make<RemOp>(steps, toRow(shape));
}

static LogicalResult buildWhere(Node &node) {
  Value holds = node.convert(node.input(0), node.getI1Type());
  if (!holds)
    return failure();
  std::optional<Shape> flags = readIntegers(holds);
  if (!flags)
    return node.yield(
        node.convert(findPoints(node, holds), getIndexElement(node, 0)));
  Shape strides = getStrides(shapeOf(holds)), points;
  for (auto [offset, flag] : llvm::enumerate(*flags))
    if (flag)
      points.append(delinearize(offset, strides));
  int64_t count = std::ssize(*flags) - llvm::count(*flags, 0);
  return node.yield(makeIndices(node, 0, {count, rankOf(holds)}, points));
}

/// Compares each key with all others.
static LogicalResult yieldUnique(Node &node, Value keys) {
  Dim count = dimsOf(keys)[0];
  Value positions = node.iota(count);
  Value isSame =
      node.compare(insertAxis(node, keys, 1), Comparison::Equal, keys);
  Value equals =
      node.select(isSame, positions, node.sizeLike(positions, count));
  Value firsts = node.reshape(
      node.make<ReduceOp>(equals, Reduction::Min, Shape{1}), {count});
  Value isFirst = node.compare(firsts, Comparison::Equal, positions);
  Value numbers =
      sumCumulatively(node, node.convert(isFirst, node.getI32Type()), 0,
                      /*isExclusive=*/true, /*isReversed=*/false);
  Value values = node.make<GatherOp>(node.input(0), findTrue(node, isFirst), 0);
  return node.yield(
      {values, node.convert(node.make<GatherOp>(numbers, firsts, 0),
                            getIndexElement(node, 1))});
}

static LogicalResult buildUnique(Node &node) {
  Value input = node.input(0), bits = input;
  if (failed(node.checkRank(input, "the input", 1)))
    return failure();
  // Adding zero makes the two zeros one.
  if (elementTypeOf(input).isF32())
    bits = reinterpret(node, node.make<AddOp>(input, node.scalar(0)),
                       node.getI32Type());
  if (!bits)
    return failure();
  std::optional<Shape> keys = readIntegers(bits);
  if (!keys)
    return yieldUnique(node, bits);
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
      {"BROADCAST_ARGS", {2}, buildBroadcastArgs},
      {"FILL", {2}, buildFill},
      {"MATRIX_DIAG", {1}, buildMatrixDiag},
      {"MATRIX_SET_DIAG", {2}, buildMatrixSetDiag},
      {"ONE_HOT", {4}, buildOneHot},
      {"RANGE", {3}, buildRange},
      {"RANK", {1}, buildRank, "Gives a constant"},
      {"SHAPE", {1}, buildShape},
      {"UNIQUE", {1, 1, 2}, buildUnique, "At run time it compares each pair"},
      {"WHERE", {1}, buildWhere},
      {"ZEROS_LIKE", {1}, buildZerosLike},
  };
  return ops;
}

} // namespace nn::tflite
