#ifndef NN_RUNTIME_MODEL_DATATYPE_H
#define NN_RUNTIME_MODEL_DATATYPE_H

#include "nn/Runtime/dtypes.h"

#include <cstddef>
#include <iterator>

namespace nn::runtime {

struct DataType {
  bool isComplex() const { return kind == 'c'; }
  /// Complex types count.
  bool isFloat() const { return kind == 'f' || isComplex(); }
  /// Of one number, which is half of a complex element.
  size_t scalarBytes() const { return bytes >> isComplex(); }

  uint32_t code = 0;
  const char *name = nullptr;
  char kind = 0;
  size_t bytes = 0;
};

inline constexpr DataType dataTypes[] = {
#define NN_ROW(code, name, kind, bytes, cName) {code, name, kind, bytes},
    NN_FOR_EACH_DTYPE(NN_ROW)
#undef NN_ROW
};

/// All zeros if `dtype` is not an nn_dtype.
inline DataType findDataType(uint32_t dtype) {
  return dtype - 1 < std::size(dataTypes) ? dataTypes[dtype - 1] : DataType();
}

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_DATATYPE_H
