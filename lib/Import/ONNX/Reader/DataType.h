#ifndef NN_IMPORT_ONNX_READER_DATATYPE_H
#define NN_IMPORT_ONNX_READER_DATATYPE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "nn/Builders/Complex.h"

namespace nn::onnx {

/// ONNX's numbers for the element types that builders tell apart. A file may
/// hold any other number.
enum class DataType : int64_t {
  Undefined = 0,
  Float = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  UInt32 = 12,
  UInt64 = 13,
  BFloat16 = 16,
  UInt4 = 21,
  Int4 = 22,
};

/// For messages: "float32", or "type 99".
std::string getTypeName(DataType type);
/// What holds it in the graph, or null if nothing does. 4-bit integers are held
/// in 8 bits, and bfloat16 in float32.
mlir::Type getElementType(DataType type, mlir::MLIRContext *context);
DataType getDataType(mlir::Type element);
/// Whether it is held in a wider type.
inline bool isHeldWider(DataType type) {
  return type == DataType::BFloat16 || type == DataType::UInt4 ||
         type == DataType::Int4;
}

/// A constant of the file. All is null after an error.
struct Constant {
  mlir::Value tensor;
  /// The file's type, if the tensor holds it in a wider one.
  DataType narrowType = DataType::Undefined;
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_READER_DATATYPE_H
