// The names that element types have outside the compiler.
#ifndef NN_SUPPORT_DATATYPES_H
#define NN_SUPPORT_DATATYPES_H

#include "mlir/IR/Types.h"
#include "nn/Runtime/model_abi.h"

namespace nn {

struct DataType {
  /// NumPy's, as in device files.
  llvm::StringLiteral name;
  llvm::StringLiteral cName;
  nn_dtype code;
};

llvm::ArrayRef<DataType> getAllDataTypes();

/// That of an element of a graph's tensor. A quantised one has its storage's.
const DataType &getDataType(mlir::Type element);

} // namespace nn

#endif // NN_SUPPORT_DATATYPES_H
