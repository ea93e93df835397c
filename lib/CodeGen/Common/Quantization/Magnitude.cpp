#include "Magnitude.h"

#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

/// Enough for a sum of dequantised tensors. The search doubles with each op.
constexpr int kMaxDepth = 6;

static double boundConstant(ElementsAttr elements) {
  ConstantBytes data(elements);
  bool isFloat = elements.getElementType().isF32();
  double most = 0;
  for (int64_t i : llvm::seq(elements.getNumElements())) {
    double value = isFloat ? double{data.at<float>(i)} : data.at<int32_t>(i);
    most = std::isnan(value) ? INFINITY : std::max(most, std::abs(value));
  }
  return most;
}

static double boundWithin(Value tensor, int depth) {
  Type element = elementTypeOf(tensor);
  double ofType = element.isInteger()
                      ? std::ldexp(1.0, element.getIntOrFloatBitWidth() -
                                            element.isSignlessInteger(32))
                      : INFINITY;
  Operation *op = tensor.getDefiningOp();
  if (!op || depth == 0 || !(element.isF32() || element.isSignlessInteger(32)))
    return ofType;
  auto operand = [&](int i) {
    return boundWithin(op->getOperand(i), depth - 1);
  };
  double bound = INFINITY;
  if (ElementsAttr elements = getConstantElements(tensor))
    bound = boundConstant(elements);
  else if (isa<AddOp, SubOp>(op))
    bound = operand(0) + operand(1);
  else if (isa<MulOp>(op))
    bound = operand(0) * operand(1);
  else if (isa<CastOp, ReshapeOp, TransposeOp>(op))
    bound = operand(0);
  // Beyond that, an integer may have wrapped and a float overflowed.
  return bound < std::min(ofType, 1e30) ? bound : ofType;
}

double nn::boundMagnitude(Value tensor) {
  return boundWithin(tensor, kMaxDepth);
}
