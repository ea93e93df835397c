#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

std::pair<float, float> nn::getBounds(Activation activation) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  switch (activation) {
  case Activation::None:
    return {-infinity, infinity};
  case Activation::Relu:
    return {0, infinity};
  case Activation::Relu1:
    return {-1, 1};
  case Activation::Relu6:
    return {0, 6};
  }
  llvm_unreachable("unknown activation");
}

FailureOr<Dims> nn::detail::inferBroadcastShape(Operation *op,
                                                SizeRules &rules) {
  Dims shape;
  for (Value operand : op->getOperands()) {
    std::optional<Dims> merged = rules.broadcast(shape, dimsOf(operand));
    if (!merged)
      return op->emitOpError()
             << "shapes " << formatList(shape) << " and "
             << formatList(shapeOf(operand)) << " do not broadcast";
    shape = *merged;
  }
  return shape;
}

LogicalResult BitcastOp::verify() {
  Type from = elementTypeOf(getInput()), to = elementTypeOf(*this);
  if (getElementBytes(from) == getElementBytes(to))
    return success();
  return emitOpError() << from << " and " << to << " differ in width";
}

LogicalResult ClampOp::verify() {
  if (getMin() <= getMax())
    return success();
  return emitOpError() << "min " << getMin().convertToFloat()
                       << " must not exceed max " << getMax().convertToFloat();
}

/// Folds the clamp into the op that makes its input.
LogicalResult ClampOp::canonicalize(ClampOp op, PatternRewriter &rewriter) {
  auto producer = op.getInput().getDefiningOp<ActivationOp>();
  if (!producer || !producer->hasOneUse() ||
      producer.getActivation() != Activation::None ||
      op.getInput().getType() != op.getType() ||
      isa<IntegerType>(elementTypeOf(op)))
    return failure();
  std::pair bounds{op.getMin().convertToFloat(), op.getMax().convertToFloat()};
  for (Activation activation :
       {Activation::Relu, Activation::Relu1, Activation::Relu6}) {
    if (getBounds(activation) != bounds)
      continue;
    rewriter.modifyOpInPlace(producer,
                             [&] { producer.setActivation(activation); });
    rewriter.replaceOp(op, op.getInput());
    return success();
  }
  return failure();
}
