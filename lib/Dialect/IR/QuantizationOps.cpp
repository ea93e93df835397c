#include "Verification.h"

#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;
using namespace nn;

LogicalResult nn::checkQuantization(Operation *op, Value tensor) {
  std::optional<Quantization> type = Quantization::of(tensor);
  if (!type)
    return success();
  if (type->isForConstantsOnly() && !tensor.getDefiningOp<ConstantOp>())
    return op->emitOpError("has a tensor that is quantised along an axis or in "
                           "more than 16 bits, which only a constant can be");
  if (type->axis && (*type->axis >= rankOf(tensor) ||
                     shapeOf(tensor)[*type->axis] != std::ssize(type->scales)))
    return op->emitOpError()
           << "has " << type->scales.size() << " scales for axis "
           << *type->axis << " of " << formatList(shapeOf(tensor));
  for (int64_t zeroPoint : type->zeroPoints)
    if (zeroPoint < type->min || zeroPoint > type->max)
      return op->emitOpError() << "has zero point " << zeroPoint
                               << ", which is outside the stored range, "
                               << formatList({type->min, type->max});
  return success();
}

OpFoldResult QuantizeOp::fold(FoldAdaptor) {
  Value source = getQuantizedSource(getInput());
  if (source)
    getInputMutable().assign(source);
  if (getInput().getType() == getType())
    return getInput();
  return source ? getResult() : OpFoldResult();
}

LogicalResult StorageCastOp::verify() {
  Type from = elementTypeOf(getInput()), to = elementTypeOf(*this);
  auto storesAs = [](Type quantized, Type plain) {
    std::optional<Quantization> type = Quantization::of(quantized);
    return type && !type->isForConstantsOnly() && type->storage == plain;
  };
  if (storesAs(from, to) || storesAs(to, from))
    return success();
  return emitOpError() << "needs a quantised type and its storage type, not "
                       << from << " and " << to;
}

LogicalResult SaturateOp::verify() {
  unsigned bits = std::min(elementTypeOf(*this).getIntOrFloatBitWidth(), 23U);
  if (getMin() <= getMax() && llvm::isIntN(bits, getMin()) &&
      llvm::isIntN(bits, getMax()))
    return success();
  return emitOpError() << "bounds " << formatList({getMin(), getMax()})
                       << " must ascend and fit in " << bits << " bits";
}
