// Importers wrap each NHWC op of an NCHW model in transposes. One pass from
// first op to last moves each transpose below the ops that can work in any
// layout, so that it meets its inverse, or reaches an op that needs the model's
// own layout.

#include "Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_CANCELTRANSPOSES
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

/// Null unless a transpose makes it, and changes nothing else.
static TransposeOp getTranspose(Value tensor) {
  auto op = tensor.getDefiningOp<TransposeOp>();
  return op && elementTypeOf(op.getInput()) == elementTypeOf(op) ? op : nullptr;
}

static Value transposeOnce(GraphBuilder &b, Value tensor,
                           ArrayRef<int64_t> order) {
  TransposeOp first = tensor ? getTranspose(tensor) : nullptr;
  if (!first)
    return b.transpose(tensor, order);
  return b.transpose(first.getInput(),
                     applyPermutation(first.getPermutation(), order));
}

static bool worksInAnyLayout(Operation *op) {
  return op->hasTrait<Elementwise>() || isa<PermutableOp>(op);
}

namespace {
/// Moves one transpose from above an op to below it.
class Sinker {
public:
  Sinker(Operation *op, TransposeOp leader)
      : b(op), op(op), order(leader.getPermutation()),
        inverse(invertPermutationVector(order)) {}

  /// Null where that would add more transposes than it takes away.
  Value sink() {
    int gain = 0;
    for (Value operand : op->getOperands()) {
      if (isPerAxis(operand) || isPerAxis(getQuantizedSource(operand)))
        return {};
      TransposeOp own = getTranspose(operand);
      if (own && own.getPermutation() == ArrayRef(order))
        ++gain;
      else if (!own && !movesForFree(operand))
        --gain;
    }
    if (gain < 0)
      return {};
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return toSource(operand); });
    Value result = op->getResult(0);
    Operation *copy = clone(
        b, op, getTensorType(permute(dimsOf(result)), elementTypeOf(result)),
        operands);
    if (auto permutable = dyn_cast<PermutableOp>(copy))
      permutable.permuteAxes(order);
    return b.transpose(copy->getResult(0), order);
  }

private:
  static bool isPerAxis(Value tensor) {
    std::optional<Quantization> type =
        tensor ? Quantization::of(tensor) : std::nullopt;
    return type && type->isForConstantsOnly();
  }

  Dims permute(const Dims &list) const {
    return applyPermutation(ArrayRef<Dim>(list), inverse);
  }

  Dims getFullShape(Value operand) const {
    return Dims(order.size() - rankOf(operand), 1).join(dimsOf(operand));
  }

  bool movesForFree(Value operand) const {
    Value source = getQuantizedSource(operand);
    if (getConstantElements(source ? source : operand))
      return true;
    Dims shape = getFullShape(operand);
    return llvm::is_sorted(llvm::filter_to_vector(
        inverse, [&](int64_t axis) { return shape[axis] != 1; }));
  }

  Value toSource(Value operand) {
    if (dimsOf(operand).product() == 1 && rankOf(operand) < std::ssize(order))
      return operand;
    if (isa<PadOp>(op) && operand != op->getOperand(0))
      return operand;
    return transposeOnce(b, b.reshape(operand, getFullShape(operand)), inverse);
  }

  GraphBuilder b;
  Operation *op;
  Shape order, inverse;
};

/// Axes of a reshape's result, and those of the transpose's input that hold the
/// same elements, leaving out any of size 1.
struct AxisGroup {
  Shape sources, results;
};
} // namespace

/// In the order of the result. An axis of size 1 stays with the one after it,
/// except that a batch stays first.
static std::optional<SmallVector<AxisGroup>> groupAxes(TransposeOp transpose,
                                                       const Dims &to) {
  Dims source = dimsOf(transpose.getInput());
  Shape from =
      llvm::filter_to_vector(transpose.getPermutation(),
                             [&](int64_t axis) { return source[axis] != 1; });
  SmallVector<AxisGroup> groups;
  ArrayRef<int64_t> rest = from;
  Dim taken = 1, given = 1;
  for (auto [axis, size] : llvm::enumerate(to)) {
    if (axis == 0 ||
        (taken == given && (taken != 1 || axis == 1) && !rest.empty())) {
      groups.emplace_back();
      taken = given = 1;
    }
    groups.back().results.push_back(axis);
    given *= size;
    while (floorMod(taken, given) != 0) {
      if (rest.empty())
        return std::nullopt;
      groups.back().sources.push_back(rest.front());
      taken *= source[rest.consume_front()];
    }
  }
  if (!rest.empty() || taken != given)
    return std::nullopt;
  return groups;
}

/// What is left above the reshape only reorders axes that it joins, such as the
/// two that shuffle channels.
static Value sinkBelow(ReshapeOp reshape, TransposeOp transpose) {
  Dims shape = dimsOf(reshape), source = dimsOf(transpose.getInput());
  auto groups =
      shape.product() == 0 || elementTypeOf(reshape) != elementTypeOf(transpose)
          ? std::nullopt
          : groupAxes(transpose, shape);
  if (!groups)
    return {};
  std::ranges::sort(*groups, {}, [](const AxisGroup &group) {
    return group.sources.empty() ? -1 : group.sources[0];
  });
  Shape sources, neighbours, results;
  for (AxisGroup &group : *groups) {
    sources.append(group.sources);
    llvm::sort(group.sources);
    neighbours.append(group.sources);
    results.append(group.results);
  }
  if (!llvm::is_sorted(neighbours) ||
      (llvm::is_sorted(results) && sources != neighbours))
    return {};
  Shape order = llvm::to_vector(llvm::seq(std::ssize(source)));
  for (auto [place, axis] : llvm::zip(neighbours, sources))
    order[place] = axis;
  GraphBuilder b(reshape);
  Value joined = b.reshape(b.transpose(transpose.getInput(), order),
                           applyPermutation(ArrayRef<Dim>(shape), results));
  return b.transpose(joined, invertPermutationVector(results));
}

/// The transpose of an operand that no axis of the result repeats.
static TransposeOp findLeader(Operation *op) {
  Dims result = dimsOf(op->getResult(0));
  for (Value operand : op->getOperands()) {
    auto isWhole = [](Dim own, Dim full) { return own != 1 || full == 1; };
    if (getTranspose(operand) && rankOf(operand) == std::ssize(result) &&
        (isa<ConcatOp, PadOp>(op) ||
         llvm::equal(dimsOf(operand), result, isWhole)))
      return getTranspose(operand);
  }
  return nullptr;
}

/// An input's dynamic axis that is joined to, such as a cache's, may be far
/// longer than what is transposed.
static bool extendsInput(Operation *op) {
  auto concat = dyn_cast<ConcatOp>(op);
  return concat && isa<BlockArgument>(op->getOperand(0)) &&
         !dimsOf(op->getOperand(0))[concat.getAxis()].isStatic();
}

static Value rewrite(Operation *op) {
  if (op->getNumOperands() == 0 || extendsInput(op))
    return {};
  TransposeOp first = getTranspose(op->getOperand(0));
  if (TransposeOp second = getTranspose(op->getResult(0)); first && second) {
    GraphBuilder b(op);
    return transposeOnce(b, first, second.getPermutation());
  }
  if (auto reshape = dyn_cast<ReshapeOp>(op); reshape && first)
    return sinkBelow(reshape, first);
  TransposeOp leader = worksInAnyLayout(op) ? findLeader(op) : nullptr;
  return leader ? Sinker(op, leader).sink() : Value();
}

namespace {
struct CancelTransposes : nn::impl::CancelTransposesBase<CancelTransposes> {
  void runOnOperation() override {
    SmallVector<GraphOp> ops;
    getOperation().walk([&](GraphOp op) {
      if (llvm::all_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                       [](Value tensor) { return dimsOf(tensor).isKnown(); }))
        ops.push_back(op);
    });
    for (GraphOp op : ops) {
      Value result = op->getResult(0), replacement = rewrite(op);
      if (!replacement || replacement.getType() != result.getType())
        continue;
      result.replaceAllUsesWith(replacement);
      op.erase();
    }
  }
};
} // namespace
