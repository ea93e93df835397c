#include "nn/Runtime/Model/DataType.h"

#include "nn/Runtime/runtime.h"

const char *nn_dtype_name(uint32_t dtype) {
  return nn::runtime::findDataType(dtype).name;
}

size_t nn_dtype_bytes(uint32_t dtype) {
  return nn::runtime::findDataType(dtype).bytes;
}
