// Constants, ranges and patterns.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::onnx {

static LogicalResult buildConstant(Node &node) {
  for (StringRef name : {"value", "sparse_value"})
    if (node.has(name))
      return node.yieldOperands(node.getTensor(name));
  if (node.has("value_float"))
    return node.yield(node.scalar(node.getFloat("value_float")));
  if (node.has("value_floats")) {
    SmallVector<float> values = node.getFloats("value_floats");
    return node.yield(node.floats(std::ssize(values), values));
  }
  if (node.has("value_int"))
    return node.yield(
        node.integers(node.getI64Type(), {}, node.getExactInt("value_int")));
  if (node.has("value_ints")) {
    Shape values = node.getExactInts("value_ints");
    return node.yield(
        node.integers(node.getI64Type(), std::ssize(values), values));
  }
  return node.refuse() << "needs a value that is numbers or booleans";
}

static LogicalResult buildConstantOfShape(Node &node) {
  FailureOr<Dims> shape = node.readList(0, "the shape");
  if (failed(shape))
    return failure();
  for (Dim &size : *shape)
    size = requireSize(node, size, "a size");
  Operand filler = node.has("value") ? node.getTensor("value") : node.scalar(0);
  filler.tensor = node.broadcast(node.reshape(filler.tensor, {}), *shape);
  return node.yieldOperands(filler);
}

/// A scalar that is a whole number, small or from shapes, whatever its type.
static std::optional<Dim> getWholeNumber(Value scalar) {
  if (auto cast = scalar.getDefiningOp<CastOp>();
      cast && isFloat(scalar) && cast.getInput().getDefiningOp<SizesOp>())
    scalar = cast.getInput();
  if (scalar.getDefiningOp<SizesOp>())
    return getKnownElements(scalar)->front();
  std::optional<SmallVector<double>> real = readConstant(scalar);
  if (!real || std::abs(real->front()) > kMaxDimension ||
      real->front() != std::floor(real->front()))
    return std::nullopt;
  return static_cast<int64_t>(real->front());
}

static LogicalResult buildRange(Node &node) {
  // Fractions are worked out in float64, which is as wide as any that it names.
  node.ignore({"stash_type"});
  Expr start{node, node.reshape(node.input(0), {})};
  Expr limit{node, node.reshape(node.input(1), {})};
  Expr delta{node, node.reshape(node.input(2), {})};
  node.check(delta, "the delta of Range is 0");
  if (node.hasFailed())
    return failure();
  Type element = elementTypeOf(start), real = node.getF64Type();
  std::optional<Dim> first = getWholeNumber(start), end = getWholeNumber(limit),
                     step = getWholeNumber(delta);
  FailureOr<Dims> count;
  if (first && end && step)
    count = Dims{ceilDiv(*end - *first, *step)};
  else if (isFloat(start))
    count = node.readDims(((limit.as(real) - start.as(real)) / delta.as(real))
                              .apply<CeilOp>()
                              .as(node.getI64Type()));
  else
    count = node.readDims(countRangeSteps(start, limit, delta));
  if (failed(count))
    return failure();

  Type working = isFloat(start) && !(first && step) ? real : element;
  Expr values = Expr(node, node.iota(maxOf(count->front(), 0))).as(working);
  if (step != Dim(1))
    values = values * delta.as(working);
  if (first != Dim(0))
    values = values + start.as(working);
  return node.yield(Value(values.as(element)));
}

/// For each element of a matrix, its column less its row.
static Value numberDiagonals(Node &node, const Dims &matrix) {
  Value offsets =
      node.make<SubOp>(node.iota(matrix[1], 1, 2), node.iota(matrix[0], 0, 2));
  return node.convert(offsets, node.getI64Type());
}

static LogicalResult buildEyeLike(Node &node) {
  Type element = node.getElement("dtype", node.getStoredType(0));
  if (failed(node.checkRank(node.input(0), "the input", 2)))
    return failure();
  Value diagonals = numberDiagonals(node, dimsOf(node.input(0)));
  Value isChosen = node.compare(diagonals, Comparison::Equal,
                                node.sizeLike(diagonals, node.getInt("k")));
  return node.yield(node.convert(isChosen, element));
}

static LogicalResult buildTrilu(Node &node) {
  Value input = node.input(0);
  if (failed(node.checkMinRank(input, "the input", 2)))
    return failure();
  Value diagonals = numberDiagonals(node, dimsOf(input).takeBack(2));
  Value edge =
      node.input(1) ? node.reshape(node.input(1), {}) : node.like(diagonals, 0);
  Comparison side = node.getFlag("upper", true) ? Comparison::GreaterEqual
                                                : Comparison::LessEqual;
  Value isKept = node.compare(diagonals, side, edge);
  return node.yield(node.select(isKept, input, node.like(input, 0)));
}

static LogicalResult buildOneHot(Node &node) {
  int64_t rank = rankOf(node.input(0)) + 1;
  FailureOr<int64_t> axis = node.getAxis(-1, rank);
  FailureOr<Dims> given = node.readDims(
      node.convert(node.reshape(node.input(1), {}), node.getI64Type()));
  if (failed(axis) || failed(given))
    return failure();
  Dim depth = requireSize(node, given->front(), "the depth");
  Expr index{node, node.convert(insertAxis(node, node.input(0), *axis),
                                node.getI64Type())};
  Expr resolved = index.is(Comparison::Less, 0.0)
                      .choose(index + node.sizeLike(index, depth), index);
  Value classes =
      node.convert(node.iota(depth, *axis, rank), node.getI64Type());
  Value values =
      node.withShape(flatten(node, node.input(2)), "the values", {2});
  return node.yield(resolved.is(Comparison::Equal, classes)
                        .choose(pickFromAxis(node, values, 0, 1),
                                pickFromAxis(node, values, 0, 0)));
}

ArrayRef<OpEntry> getConstructionOps() {
  static const OpEntry ops[] = {
      {"Constant", {0}, buildConstant, Floats::Stored, "Not of strings"},
      {"ConstantOfShape", {1}, buildConstantOfShape, Floats::Stored},
      {"EyeLike", {1}, buildEyeLike, Floats::Stored},
      {"OneHot", {3}, buildOneHot, Floats::Stored},
      {"Range", {3}, buildRange},
      {"Trilu", {1, 2}, buildTrilu, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
