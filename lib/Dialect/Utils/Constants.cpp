#include "nn/Dialect/Utils/Constants.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

constexpr int64_t kMaxInlineElements = 8;

/// MLIR would find a free name by trying each taken one.
static std::string nameNextBlob(MLIRContext *context) {
  size_t count = 0;
  DenseResourceElementsHandle::getManagerInterface(context)
      .getBlobManager()
      .getBlobMap([&](const auto &entries) { count = entries.size(); });
  return count ? "weights_" + std::to_string(count) : "weights";
}

ElementsAttr nn::makeElements(RankedTensorType type,
                              function_ref<void(MutableArrayRef<char>)> fill) {
  type = type.clone(getStorageType(type.getElementType()));
  int64_t size = getByteSize(type);
  if (type.getNumElements() <= kMaxInlineElements) {
    std::vector<char> bytes(size);
    fill(bytes);
    if (type.getElementType().isInteger(1))
      return DenseElementsAttr::get(type, llvm::to_vector_of<bool>(bytes));
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  }
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(size, alignof(std::max_align_t));
  llvm::fill(blob.getMutableData(), 0);
  fill(blob.getMutableData());
  return DenseResourceElementsAttr::get(type, nameNextBlob(type.getContext()),
                                        std::move(blob));
}

ElementsAttr nn::makeElements(RankedTensorType type, ArrayRef<char> bytes) {
  return makeElements(type, [&](MutableArrayRef<char> data) {
    llvm::copy(bytes, data.data());
  });
}

ElementsAttr nn::reshapeElements(ElementsAttr elements,
                                 ArrayRef<int64_t> shape) {
  ShapedType type = elements.getShapedType().clone(shape);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(elements).reshape(type);
}

ElementsAttr nn::getConstantElements(Value tensor) {
  auto constant = tensor.getDefiningOp<ConstantOp>();
  return constant ? constant.getValue() : ElementsAttr();
}

ConstantBytes::ConstantBytes(ElementsAttr elements) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements)) {
    stored = resource.getData();
    return;
  }
  auto dense = cast<DenseElementsAttr>(elements);
  if (dense.getElementType().isInteger(1)) {
    llvm::append_range(expanded, dense.getValues<bool>());
  } else if (dense.isSplat()) {
    for (int64_t i = 0; i < dense.size(); ++i)
      llvm::append_range(expanded, dense.getRawData());
  } else {
    stored = dense.getRawData();
  }
}

bool nn::isZeroConstant(Value tensor) {
  ElementsAttr elements = getConstantElements(tensor);
  return elements && llvm::all_of(ConstantBytes(elements).bytes(),
                                  [](char byte) { return byte == 0; });
}
