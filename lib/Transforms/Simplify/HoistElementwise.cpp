// A reshape between a product and the elementwise ops after it would keep them
// from being its bias, its activation or its epilogue.

#include "Patterns.h"

using namespace mlir;
using namespace nn;

/// The operand's shape, if it has one, once the op works on `to`, not `from`.
static std::optional<Dims> findShape(Value operand, const Dims &from,
                                     const Dims &to) {
  Dims own = dimsOf(operand);
  if (own == from)
    return to;
  if (own.product() == 1)
    return Dims();
  if (own.product() == own.back() && !to.empty() && own.back() == to.back() &&
      from.back() == to.back())
    return own.takeBack(1);
  return std::nullopt;
}

static bool hoist(Operation *op, ReshapeOp reshape,
                  DenseSet<Operation *> &fusible) {
  Dims from = dimsOf(reshape), to = dimsOf(reshape.getInput());
  Value result = op->getResult(0);
  if (!llvm::all_of(reshape->getUsers(),
                    [&](Operation *user) { return user == op; }) ||
      !reshape.getInput().hasOneUse() || dimsOf(result) != from ||
      !from.isKnown() || from.product() != to.product() ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return !isQuantized(elementTypeOf(operand)) &&
               findShape(operand, from, to);
      }))
    return false;
  GraphBuilder b(op);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return operand == reshape
               ? reshape.getInput()
               : b.reshape(operand, *findShape(operand, from, to));
  });
  Operation *copy =
      clone(b, op, getTensorType(to, elementTypeOf(result)), operands);
  fusible.insert(copy);
  result.replaceAllUsesWith(
      ReshapeOp::create(b, result.getType(), copy->getResult(0), from));
  op->erase();
  reshape.erase();
  return true;
}

void nn::hoistElementwiseOps(ModuleOp module) {
  DenseSet<Operation *> fusible;
  module.walk([&](Operation *op) {
    if (op->hasTrait<Contraction>())
      fusible.insert(op);
    if (!op->hasTrait<Elementwise>())
      return;
    for (Value operand : op->getOperands()) {
      auto reshape = operand.getDefiningOp<ReshapeOp>();
      if (fusible.contains(operand.getDefiningOp())) {
        fusible.insert(op);
        return;
      }
      if (reshape && fusible.contains(reshape.getInput().getDefiningOp()) &&
          elementTypeOf(reshape) == elementTypeOf(reshape.getInput()) &&
          hoist(op, reshape, fusible))
        return;
    }
  });
}
