#include "nn/Dialect/IR/Ops.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace nn;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult ConstantOp::verify() {
  RankedTensorType type = getType();
  if (!isWithinLimits(type.getShape()))
    return emitOpError() << "is too large: " << type;
  if (getValue().getType() != type.clone(getStorageType(type.getElementType())))
    return emitOpError() << "of type " << type << " cannot hold data of type "
                         << getValue().getType();
  if (isa<DenseElementsAttr>(getValue()))
    return success();
  auto resource = dyn_cast<DenseResourceElementsAttr>(getValue());
  if (!resource)
    return emitOpError("needs dense or dense_resource data");
  if (!type.hasStaticShape())
    return emitOpError() << "needs a static shape, not " << type;
  if (std::ssize(resource.getData()) != getByteSize(type))
    return emitOpError() << "needs " << getByteSize(type)
                         << " bytes, but its resource '"
                         << resource.getRawHandle().getKey() << "' has "
                         << resource.getData().size();
  return success();
}
