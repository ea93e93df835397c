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

static bool holds(ElementsAttr data, Type element, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, element);
  auto resource = dyn_cast<DenseResourceElementsAttr>(data);
  return data.getType() == type &&
         (resource ? std::ssize(resource.getData()) == getByteSize(type)
                   : isa<DenseElementsAttr>(data));
}

LogicalResult BlockConstantOp::verify() {
  if (!llvm::is_contained({2, 4, 8}, getBits()) || getBlockSize() == 0 ||
      getBlockSize() % 16 != 0 || getBlockSize() > kMaxDimension)
    return emitOpError("needs 2, 4 or 8 bits, and blocks of a multiple of 16");
  if (getType().getRank() != 2 || !isWithinLimits(getType().getShape()) ||
      getType().getNumElements() == 0)
    return emitOpError() << "cannot be of type " << getType();
  Builder b(getContext());
  Type byte = b.getI8Type();
  Shape grid{getRows(), countBlocks()};
  int64_t rowBytes = countBlocks() * getBlockSize() * getBits() / 8;
  if (!holds(getCodes(), byte, {getRows(), rowBytes}) ||
      !holds(getScales(), b.getF32Type(), grid) ||
      (getZeroPoints() && !holds(*getZeroPoints(), byte, grid)))
    return emitOpError() << "needs " << rowBytes
                         << " bytes of codes for each row, and "
                         << formatList(grid)
                         << " float32 scales and byte zero points";
  return success();
}
