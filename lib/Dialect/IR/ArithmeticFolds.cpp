// Computes on constants at compile time, since models work out shapes and
// indices in the graph. Only what is exact folds, so that a result never
// depends on when it was computed.

#include "Number.h"
#include "nn/Dialect/IR/OpList.h"

using namespace mlir;
using namespace nn;

static Number clamp(Number x, float min, float max) {
  auto bound = [&](double value) {
    return Number(Float64Type::get(x.type.getContext()), value).convert(x.type);
  };
  if (Number low = bound(x.isFloat() ? min : std::ceil(min));
      x.compare(low) < 0)
    x = low;
  Number high = bound(x.isFloat() ? max : std::floor(max));
  return x.compare(high) > 0 ? high : x;
}

static Number divide(const Number &x, const Number &y) {
  if (x.isFloat())
    return {x.type, x.real() / y.real()};
  return y.bits.isZero() ? y : Number(x.type, x.integer() / y.integer());
}

namespace {
/// Each op that folds, on the elements `x` and `y`.
struct Evaluator {
  Type type;
  ArrayRef<Number> elements;
  const Number &x = elements.front(), &y = elements.back();

  unsigned getShift() const {
    return y.bits.getLimitedValue(y.bits.getBitWidth());
  }

  Number operator()(AddOp) const { return x.combine(Reduction::Sum, y); }
  Number operator()(MulOp) const { return x.combine(Reduction::Product, y); }
  Number operator()(MaxOp) const { return x.combine(Reduction::Max, y); }
  Number operator()(MinOp) const { return x.combine(Reduction::Min, y); }
  Number operator()(DivOp) const { return divide(x, y); }
  Number operator()(SubOp) const {
    return x.isFloat() ? Number(type, x.real() - y.real())
                       : Number(type, x.bits - y.bits);
  }
  Number operator()(RemOp) const {
    return x.isFloat() ? Number(type, std::fmod(x.real(), y.real()))
                       : Number(type, x.bits - divide(x, y).bits * y.bits);
  }
  Number operator()(PowOp) const {
    APInt result(x.bits.getBitWidth(), 1), base = x.bits;
    for (APInt rest = y.bits; !rest.isZero(); rest.lshrInPlace(1)) {
      if (rest[0])
        result *= base;
      base *= base;
    }
    if (y.integer().isNegative() && !x.bits.abs().isOne())
      result.clearAllBits();
    return {type, result};
  }
  Number operator()(AndOp) const { return {type, x.bits & y.bits}; }
  Number operator()(OrOp) const { return {type, x.bits | y.bits}; }
  Number operator()(XorOp) const { return {type, x.bits ^ y.bits}; }
  Number operator()(ShiftLeftOp) const { return {type, x.bits << getShift()}; }
  Number operator()(ShiftRightOp) const {
    return {type, x.integer() >> getShift()};
  }
  Number operator()(CompareOp op) const {
    std::partial_ordering order = x.compare(y);
    // In the order of the enum.
    std::array holds{order == 0, order != 0,  (order < 0),
                     order <= 0, (order > 0), order >= 0};
    return {type, APInt(1, holds[static_cast<size_t>(op.getComparison())])};
  }
  Number operator()(SelectOp) const {
    return x.bits.isZero() ? y : elements[1];
  }
  Number operator()(CastOp) const { return x.convert(type); }
  Number operator()(BitcastOp) const { return {type, x.bits}; }
  Number operator()(NegOp) const {
    return x.isFloat() ? Number(type, -x.real()) : Number(type, -x.bits);
  }
  Number operator()(AbsOp) const {
    if (x.isFloat())
      return {type, std::abs(x.real())};
    return x.integer().isNegative() ? Number(type, -x.bits) : x;
  }
  Number operator()(FloorOp) const { return {type, std::floor(x.real())}; }
  Number operator()(CeilOp) const { return {type, std::ceil(x.real())}; }
  Number operator()(RoundOp) const { return {type, std::nearbyint(x.real())}; }
  Number operator()(SqrtOp) const { return {type, std::sqrt(x.real())}; }
  Number operator()(ClampOp op) const {
    return clamp(x, op.getMin().convertToFloat(), op.getMax().convertToFloat());
  }
};
} // namespace

static ElementsAttr evaluateEach(Operation *op, ArrayRef<Attribute> operands,
                                 function_ref<Number(Evaluator)> evaluate) {
  RankedTensorType type = typeOf(op->getResult(0));
  SmallVector<std::pair<Numbers, Shape>, 3> inputs;
  for (auto [operand, data] : llvm::zip(op->getOperands(), operands))
    inputs.emplace_back(Numbers(operand, data),
                        getBroadcastStrides(shapeOf(operand), type.getRank()));
  auto clamped = dyn_cast<ActivationOp>(op);
  return makeNumbers(type, [&](int64_t index) {
    SmallVector<Number, 3> elements;
    for (const auto &[numbers, strides] : inputs)
      elements.push_back(numbers[getOffset(index, type.getShape(), strides)]);
    Number result = evaluate({type.getElementType(), elements});
    if (!clamped)
      return result;
    auto [min, max] = getBounds(clamped.getActivation());
    return clamp(result, min, max);
  });
}

OpFoldResult nn::detail::foldElementwise(Operation *operation,
                                         ArrayRef<Attribute> operands) {
  Value result = operation->getResult(0), first = operation->getOperand(0);
  if (isa<CastOp, BitcastOp>(operation) && first.getType() == result.getType())
    return first;
  if (!isWorthFolding(operation, operands) ||
      (isa<PowOp>(operation) && !elementTypeOf(result).isInteger()))
    return {};
  OpFoldResult folded;
  forEachOpClass([&]<typename Op>() {
    if constexpr (std::invocable<Evaluator, Op>)
      if (auto op = dyn_cast<Op>(operation))
        folded = evaluateEach(op, operands,
                              [&](Evaluator each) { return each(op); });
  });
  return folded;
}

OpFoldResult ReduceOp::fold(FoldAdaptor adaptor) {
  if (!isWorthFolding(*this, adaptor.getOperands()))
    return {};
  ArrayRef<int64_t> shape = shapeOf(getInput());
  Type element = elementTypeOf(*this);
  bool isExtreme = getKind() == Reduction::Max || getKind() == Reduction::Min;
  int64_t count = getOperationsPerElement();
  if (getKind() == Reduction::Mean || (isExtreme && count == 0) ||
      (!isExtreme && !element.isInteger()))
    return {};

  Numbers input(getInput(), adaptor.getInput());
  Shape strides = getStrides(shape), reduced(shape.size(), 1);
  for (int64_t axis : getAxes())
    reduced[axis] = shape[axis];
  return makeNumbers(getType(), [&](int64_t index) {
    if (count == 0)
      return Number(element, APInt(element.getIntOrFloatBitWidth(),
                                   getKind() == Reduction::Product));
    int64_t first = getOffset(index, shapeOf(*this), strides);
    Number result = input[first];
    for (int64_t i = 1; i < count; ++i)
      result = result.combine(getKind(),
                              input[first + getOffset(i, reduced, strides)]);
    return result;
  });
}

OpFoldResult CumSumOp::fold(FoldAdaptor adaptor) {
  if (!isWorthFolding(*this, adaptor.getOperands()))
    return {};
  Numbers input(getInput(), adaptor.getInput());
  int64_t size = shapeOf(*this)[getAxis()];
  int64_t stride = getStrides(shapeOf(*this))[getAxis()];
  Type element = elementTypeOf(*this);
  Type wide = element.isFloat() ? Float64Type::get(getContext()) : element;
  std::vector<Number> sums;
  return makeNumbers(getType(), [&](int64_t index) {
    bool isFirst = index / stride % size == 0;
    Number term = input[index].convert(wide);
    sums.push_back(
        isFirst ? term : sums[index - stride].combine(Reduction::Sum, term));
    return sums.back().convert(element);
  });
}
