// Importers wrap each NHWC op of an NCHW model in transposes. One pass from
// first op to last moves each transpose below the ops that can work in any
// layout, so that it meets its inverse, or reaches an op that needs the model's
// own layout.

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/Constants.h"
#include "nn/Dialect/GraphBuilder.h"
#include "nn/Dialect/Quantization.h"
#include "nn/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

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
  return isa<AddOp, SubOp, MulOp, DivOp, RemOp, MaxOp, MinOp, PowOp, Atan2Op,
             PReluOp, AndOp, OrOp, XorOp, ShiftLeftOp, ShiftRightOp, CompareOp,
             SelectOp, CastOp, BitcastOp, AbsOp, NegOp, FloorOp, CeilOp,
             RoundOp, SqrtOp, RsqrtOp, ErfOp, ExpOp, LogOp, SinOp, CosOp,
             TanhOp, SigmoidOp, EluOp, HardSwishOp, GeluOp, ClampOp, QuantizeOp,
             DequantizeOp, StorageCastOp, SaturateOp, ConcatOp, SliceOp, PadOp,
             ReduceOp, SoftmaxOp, LogSoftmaxOp, GatherOp>(op);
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
    permuteAttributes(copy);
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

  void permuteAttributes(Operation *copy) const {
    TypeSwitch<Operation *>(copy)
        .Case<ConcatOp, SoftmaxOp, LogSoftmaxOp, GatherOp>(
            [&](auto own) { own.setAxis(order[own.getAxis()]); })
        .Case([&](SliceOp slice) {
          slice.setStarts(permute(slice.getStarts()));
          slice.setSizes(permute(slice.getSizes()));
          slice.setStrides(permute(slice.getStrides()));
        })
        .Case([&](PadOp pad) {
          pad.setLow(permute(pad.getLow()));
          pad.setHigh(permute(pad.getHigh()));
        })
        .Case([&](ReduceOp reduce) {
          Shape axes = llvm::map_to_vector(
              reduce.getAxes(), [&](int64_t axis) { return order[axis]; });
          llvm::sort(axes);
          reduce.setAxes(axes);
        });
  }

  GraphBuilder b;
  Operation *op;
  Shape order, inverse;
};

/// Axes of a reshape's result that hold just what some axes of its input do.
struct AxisGroup {
  /// Where those lie before the transpose, among the axes that are not 1.
  int64_t place = -1;
  Shape axes = {};
};
} // namespace

/// Nothing if the reshape joins axes that are not neighbours in the source.
static std::optional<SmallVector<AxisGroup>> groupAxes(TransposeOp transpose,
                                                       const Dims &to) {
  Dims source = dimsOf(transpose.getInput());
  Shape from =
      llvm::filter_to_vector(transpose.getPermutation(),
                             [&](int64_t axis) { return source[axis] != 1; });
  auto getPlace = [&](int64_t axis) {
    return axis - llvm::count(source.takeFront(axis), 1);
  };
  SmallVector<AxisGroup> groups;
  ArrayRef<int64_t> rest = from;
  Dim taken = 1, given = 1;
  int64_t last = -1;
  for (auto [axis, size] : llvm::enumerate(to)) {
    // An axis of size 1 stays beside the one after it.
    if (groups.empty() || (taken == given && taken != 1 && !rest.empty())) {
      groups.emplace_back();
      taken = given = 1;
    }
    groups.back().axes.push_back(axis);
    given *= size;
    while (floorMod(taken, given) != 0) {
      if (rest.empty() || (taken != 1 && getPlace(rest.front()) != last + 1))
        return std::nullopt;
      last = getPlace(rest.front());
      if (taken == 1)
        groups.back().place = last;
      taken *= source[rest.consume_front()];
    }
  }
  if (!rest.empty() || taken != given)
    return std::nullopt;
  return groups;
}

static Value sinkBelow(ReshapeOp reshape, TransposeOp transpose) {
  Dims shape = dimsOf(reshape);
  auto groups =
      shape.product() == 0 || elementTypeOf(reshape) != elementTypeOf(transpose)
          ? std::nullopt
          : groupAxes(transpose, shape);
  if (!groups)
    return {};
  std::ranges::sort(*groups, {}, &AxisGroup::place);
  Shape axes;
  for (const AxisGroup &group : *groups)
    axes.append(group.axes);
  GraphBuilder b(reshape);
  return b.transpose(b.reshape(transpose.getInput(),
                               applyPermutation(ArrayRef<Dim>(shape), axes)),
                     invertPermutationVector(axes));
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

static Value rewrite(Operation *op) {
  if (op->getNumOperands() == 0)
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
