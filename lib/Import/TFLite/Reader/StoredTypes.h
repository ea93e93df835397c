// The file's element types, and the ones that builders compute in.
#ifndef NN_IMPORT_TFLITE_READER_STOREDTYPES_H
#define NN_IMPORT_TFLITE_READER_STOREDTYPES_H

#include "ModelFile.h"

#include "nn/Builders/Complex.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

namespace nn::tflite {

std::string getTypeName(TensorType type);
/// The bits that an element takes in the file, if several share a byte.
std::optional<unsigned> getPackedBits(TensorType type);
/// Null unless it is a float of fewer than 32 bits.
const llvm::fltSemantics *getNarrowFloat(TensorType type);
/// Without quantisation. Null if only a constant can have it, or nothing.
mlir::Type getPlainType(TensorType type, mlir::Builder b);
inline bool isHeldWider(TensorType type) {
  return getPackedBits(type) ||
         (getNarrowFloat(type) && type != TensorType::FLOAT16);
}

int64_t readInteger(const ConstantBytes &data, mlir::Type element,
                    int64_t index);

/// float32 for a float16 or quantised value, which `tensor` describes.
mlir::Value loadStored(GraphBuilder &b, mlir::Value value,
                       const Tensor &tensor);
/// From real numbers, or else from the stored integers.
mlir::Value convertToStored(GraphBuilder &b, mlir::Value value,
                            const Tensor &tensor, mlir::Type stored);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_STOREDTYPES_H
