// Models work out shapes with tensor ops. Doing those on expressions leaves no
// op to run, and shows which sizes are equal.

#include "SizeFolds.h"

#include "Number.h"

#include "nn/Dialect/Shape/Symbols.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;
using MaybeDim = std::optional<Dim>;

constexpr int64_t kMaxSizes = 64;

static bool isFewIntegers(Value tensor) {
  Type element = elementTypeOf(tensor);
  int64_t count = countElements(shapeOf(tensor));
  return count >= 0 && count <= kMaxSizes &&
         (element.isSignlessInteger(1) || element.isSignlessInteger(32) ||
          element.isSignlessInteger(64));
}

/// Has the op's own folder move numbers that stand for the expressions.
static std::optional<Dims> moveElements(Operation *op,
                                        ArrayRef<Dims> operands) {
  Dims table{0};
  SmallVector<Attribute> data;
  for (auto [operand, values] : llvm::zip(op->getOpOperands(), operands)) {
    unsigned position = operand.getOperandNumber();
    RankedTensorType type = typeOf(operand.get());
    if ((isa<GatherOp>(op) && position == 1) ||
        (isa<SelectOp>(op) && position == 0)) {
      data.push_back(getConstantElements(operand.get()));
      continue;
    }
    data.push_back(makeNumbers(type, [&](int64_t index) {
      return Number(type.getElementType(),
                    APInt(type.getElementTypeBitWidth(), table.size() + index));
    }));
    table.append(values);
  }
  SmallVector<OpFoldResult> folded;
  if (failed(op->fold(data, folded)) || folded.empty())
    return std::nullopt;
  if (auto same = dyn_cast<Value>(folded[0]))
    return getKnownElements(same);
  Value result = op->getResult(0);
  Numbers picks(result, cast<Attribute>(folded[0]));
  return Dims(llvm::map_to_vector(
      llvm::seq(typeOf(result).getNumElements()),
      [&](int64_t i) { return table[picks[i].bits.getZExtValue()]; }));
}

static MaybeDim compare(Dim x, Comparison comparison, Dim y) {
  Dim flag;
  if (comparison == Comparison::Equal || comparison == Comparison::NotEqual)
    flag = equalFlag(x, y);
  else if (comparison == Comparison::Less ||
           comparison == Comparison::GreaterEqual)
    flag = lessFlag(x, y);
  else
    flag = lessFlag(y, x);
  if (!flag.isStatic())
    return std::nullopt;
  bool isNegated = comparison == Comparison::NotEqual ||
                   comparison == Comparison::GreaterEqual ||
                   comparison == Comparison::LessEqual;
  return isNegated ? 1 - flag : flag;
}

/// Rounding towards zero is rounding down only if nothing is negative.
static MaybeDim divide(Dim x, Dim y) {
  if (y == 0 || !isAlwaysAtMost(0, y))
    return std::nullopt;
  return floorDiv(maxOf(x, 0), y) - floorDiv(maxOf(-x, 0), y);
}

static MaybeDim compute(Operation *op, Dim x, Dim y) {
  return TypeSwitch<Operation *, MaybeDim>(op)
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case([&](MaxOp) { return maxOf(x, y); })
      .Case([&](MinOp) { return minOf(x, y); })
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return maxOf(x, -x); })
      .Case([&](DivOp) { return divide(x, y); })
      .Case([&](RemOp) {
        MaybeDim quotient = divide(x, y);
        return quotient ? MaybeDim(x - *quotient * y) : quotient;
      })
      .Case([&](CompareOp op) { return compare(x, op.getComparison(), y); })
      .Case([&](CastOp op) {
        return elementTypeOf(op).isInteger(1)
                   ? compare(x, Comparison::NotEqual, 0)
                   : x;
      })
      .Default(std::nullopt);
}

static std::optional<Dims> computeEach(Operation *op, ArrayRef<Dims> operands) {
  if (auto clamped = dyn_cast<ActivationOp>(op);
      clamped && clamped.getActivation() != Activation::None)
    return std::nullopt;
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  Dims results;
  for (int64_t index : llvm::seq(countElements(shape))) {
    auto read = [&](size_t which) {
      Shape strides =
          getBroadcastStrides(shapeOf(op->getOperand(which)), shape.size());
      return operands[which][getOffset(index, shape, strides)];
    };
    MaybeDim result = compute(op, read(0), read(operands.size() - 1));
    if (!result)
      return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

static std::optional<Dims> reduceAll(ReduceOp op, const Dims &values) {
  if (op.getType().getNumElements() != 1 || op.getKind() == Reduction::Mean)
    return std::nullopt;
  Dim result = values.front();
  for (Dim value : values.dropFront()) {
    // In the order of the enum.
    std::array choices{result + value, Dim(), result * value,
                       maxOf(result, value), minOf(result, value)};
    result = choices[static_cast<size_t>(op.getKind())];
  }
  return Dims{result};
}

std::optional<Dims> nn::evaluateSizes(Operation *op) {
  auto isSizes = [](Value tensor) { return !!tensor.getDefiningOp<SizesOp>(); };
  if (llvm::none_of(op->getOperands(), isSizes) ||
      !llvm::all_of(op->getOperands(), isFewIntegers) ||
      !isFewIntegers(op->getResult(0)))
    return std::nullopt;
  SmallVector<Dims, 3> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Dims> values = getKnownElements(operand);
    if (!values)
      return std::nullopt;
    operands.push_back(*values);
  }
  std::optional<Dims> result;
  if (op->hasTrait<MovesElements>())
    result = moveElements(op, operands);
  else if (auto reduce = dyn_cast<ReduceOp>(op))
    result = reduceAll(reduce, operands[0]);
  else if (isa<AddOp, SubOp, MulOp, DivOp, RemOp, MaxOp, MinOp, NegOp, AbsOp,
               CompareOp, CastOp>(op))
    result = computeEach(op, operands);
  return result && result->isKnown() ? result : std::nullopt;
}
