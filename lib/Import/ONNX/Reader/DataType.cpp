#include "DataType.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace nn::onnx {

std::string getTypeName(DataType type) {
  constexpr std::array names{
      "undefined",      "float32",      "uint8",          "int8",
      "uint16",         "int16",        "int32",          "int64",
      "string",         "bool",         "float16",        "float64",
      "uint32",         "uint64",       "complex64",      "complex128",
      "bfloat16",       "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
      "float8e5m2fnuz", "uint4",        "int4",           "float4e2m1",
      "float8e8m0",     "uint2",        "int2",           "float6e2m3",
      "float6e3m2"};
  auto number = static_cast<int64_t>(type);
  return number >= 0 && number < std::ssize(names)
             ? names[number]
             : "type " + std::to_string(number);
}

Type getElementType(DataType type, MLIRContext *context) {
  Builder b(context);
  switch (type) {
  case DataType::Float16:
    return b.getF16Type();
  case DataType::Float:
  case DataType::BFloat16:
    return b.getF32Type();
  case DataType::Double:
    return b.getF64Type();
  case DataType::Bool:
    return b.getI1Type();
  case DataType::Int4:
  case DataType::Int8:
    return b.getI8Type();
  case DataType::Int16:
    return b.getI16Type();
  case DataType::Int32:
    return b.getI32Type();
  case DataType::Int64:
    return b.getI64Type();
  case DataType::UInt4:
  case DataType::UInt8:
    return b.getIntegerType(8, /*isSigned=*/false);
  case DataType::UInt16:
    return b.getIntegerType(16, /*isSigned=*/false);
  case DataType::UInt32:
    return b.getIntegerType(32, /*isSigned=*/false);
  case DataType::UInt64:
    return b.getIntegerType(64, /*isSigned=*/false);
  default:
    return {};
  }
}

DataType getDataType(Type element) {
  for (int64_t number = 1; number <= static_cast<int64_t>(DataType::UInt64);
       ++number)
    if (auto type = static_cast<DataType>(number);
        getElementType(type, element.getContext()) == element)
      return type;
  return DataType::Undefined;
}

} // namespace nn::onnx
