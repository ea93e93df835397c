// A recurrent layer that is written as a loop multiplies one row of its input
// in each pass. One product before the loop reads the weights once, and fills
// its tiles.

#include "Patterns.h"

#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

static std::optional<int64_t> getInteger(Value tensor) {
  std::optional<Dims> known = getKnownElements(tensor);
  return known && known->size() == 1 && known->front().isStatic()
             ? std::optional(known->front().getStatic())
             : std::nullopt;
}

static Value skipReshapes(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<ReshapeOp>()) {
    if (elementTypeOf(reshape) != elementTypeOf(reshape.getInput()))
      break;
    tensor = reshape.getInput();
  }
  return tensor;
}

namespace {
class Hoister {
public:
  explicit Hoister(LoopOp loop) : loop(loop), body(loop.getBody().front()) {}

  void run() {
    if (getInteger(loop.getCondition()) != 1)
      return;
    if (std::optional<int64_t> passes = countPasses(body.back().getOperand(0)))
      for (MatMulOp op : llvm::make_early_inc_range(body.getOps<MatMulOp>()))
        hoist(op, *passes);
  }

private:
  /// What the loop passes on in place of `value`, if that counts from 0.
  Value getNextCount(Value value) {
    auto counter = dyn_cast<BlockArgument>(value);
    if (!counter || counter.getOwner() != &body ||
        !isa<IntegerType>(elementTypeOf(counter)) ||
        getInteger(loop.getInitial()[counter.getArgNumber()]) != 0)
      return {};
    auto next = body.back()
                    .getOperand(1 + counter.getArgNumber())
                    .getDefiningOp<AddOp>();
    return next && next.getActivation() == Activation::None &&
                   next.getLhs() == counter && getInteger(next.getRhs()) == 1
               ? next
               : Value();
  }

  /// Known only if nothing but counters can end the loop.
  std::optional<int64_t> countPasses(Value condition) {
    auto both = condition.getDefiningOp<AndOp>();
    // An unknown count is the least.
    return both ? std::min(countAllowed(both.getLhs()),
                           countAllowed(both.getRhs()))
                : countAllowed(condition);
  }

  std::optional<int64_t> countAllowed(Value condition) {
    if (getInteger(condition) == 1)
      return INT64_MAX;
    auto compare = condition.getDefiningOp<CompareOp>();
    if (!compare || compare.getComparison() != Comparison::Less)
      return std::nullopt;
    auto next = compare.getLhs().getDefiningOp<AddOp>();
    return next && getNextCount(next.getLhs()) == next
               ? getInteger(compare.getRhs())
               : std::nullopt;
  }

  /// It may be in a form that would count a negative index from the end.
  bool isCounter(Value index) {
    if (auto select = index.getDefiningOp<SelectOp>()) {
      index = select->getOperand(2);
      auto compare = select->getOperand(0).getDefiningOp<CompareOp>();
      if (!compare || compare.getComparison() != Comparison::Less ||
          compare.getLhs() != index || getInteger(compare.getRhs()) != 0)
        return false;
    }
    return getNextCount(index) != nullptr;
  }

  bool isOutside(Value value) {
    return !value || value.getParentBlock() != &body;
  }

  void hoist(MatMulOp op, int64_t passes) {
    auto gather = skipReshapes(op.getLhs()).getDefiningOp<GatherOp>();
    if (!gather || !isCounter(skipReshapes(gather.getIndices())) ||
        !isOutside(op.getRhs()) || !isOutside(op.getBias()) ||
        rankOf(op.getRhs()) != 2)
      return;
    Value sequence = skipReshapes(gather.getInput());
    Dims shape = dimsOf(gather.getInput()), result = dimsOf(op);
    int64_t axis = gather.getAxis(), depth = shapeOf(op.getLhs()).back();
    // So no row is computed in vain, and no index is out of range.
    if (!isOutside(sequence) || !shape.isStatic() || !result.isStatic() ||
        passes < 2 || shape[axis] != passes || axis + 1 == std::ssize(shape) ||
        depth < 1 || floorMod(shape.back(), depth) != 0)
      return;
    int64_t rows = shape.product().getStatic() / depth;
    Shape products{rows, shapeOf(op).back()};
    if (rows > kMaxDimension / std::max<int64_t>(products[1], 1))
      return;

    GraphBuilder b(op);
    b.setInsertionPoint(loop);
    auto operands = llvm::to_vector(op->getOperands());
    operands[0] = b.reshape(sequence, {rows, depth});
    shape.back() = floorDiv(shape.back(), depth) * result.back();
    Value all = b.reshape(
        clone(b, op, getTensorType(products, elementTypeOf(op)), operands)
            ->getResult(0),
        shape);
    b.setInsertionPoint(op);
    op.replaceAllUsesWith(
        b.reshape(b.make<GatherOp>(all, gather.getIndices(), axis), result));
    op.erase();
  }

  LoopOp loop;
  Block &body;
};
} // namespace

void nn::hoistProducts(ModuleOp module) {
  module.walk([](LoopOp loop) { Hoister(loop).run(); });
}
