#include "Verification.h"

using namespace mlir;
using namespace nn;

FailureOr<Dims> SizesOp::inferShape(SizeRules &rules) {
  if (failed(checkRange(*this, rules, "shape", getShape(), 0)))
    return failure();
  if (Dims(getShape()).product() != std::ssize(getValues()) ||
      !getValues().isKnown())
    return emitOpError() << "cannot hold " << formatList(getValues())
                         << " in shape " << formatList(getShape());
  return Dims(getShape());
}

FailureOr<Dims> IotaOp::inferShape(SizeRules &rules) {
  if (failed(checkRange(*this, rules, "count", {getCount()}, 0)))
    return failure();
  return Dims{getCount()};
}

LogicalResult SizeOp::verify() {
  if (!getSymbol().getSymbol())
    return emitOpError() << "needs a symbol, not " << getSymbol().str();
  int64_t index = getIndex();
  if (!isWithinLimits(shapeOf(getInput())) || index < 0 ||
      index >= countElements(shapeOf(getInput())))
    return emitOpError() << "cannot read element " << index << " of "
                         << formatList(dimsOf(getInput()));
  return success();
}

LogicalResult RequireOp::verify() {
  size_t places = 0;
  for (StringRef rest = getMessage(); !rest.empty();) {
    if (rest.consume_front("%d"))
      ++places;
    else if (!rest.consume_front("%%"))
      rest = rest.drop_front();
  }
  if (places == getDetails().size())
    return success();
  return emitOpError() << "has " << getDetails().size() << " details for "
                       << places << " places in its message";
}
