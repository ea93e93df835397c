#include "nn/Support/DataTypes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace nn;

static constexpr DataType kDataTypes[] = {
    {"float32", "float", NN_FLOAT32},
    {"float16", "uint16_t", NN_FLOAT16},
    {"float64", "double", NN_FLOAT64},
    {"bool", "uint8_t", NN_BOOL},
    {"int8", "int8_t", NN_INT8},
    {"uint8", "uint8_t", NN_UINT8},
    {"int16", "int16_t", NN_INT16},
    {"uint16", "uint16_t", NN_UINT16},
    {"int32", "int32_t", NN_INT32},
    {"uint32", "uint32_t", NN_UINT32},
    {"int64", "int64_t", NN_INT64},
    {"uint64", "uint64_t", NN_UINT64},
    {"complex64", "float _Complex", NN_COMPLEX64}};

ArrayRef<DataType> nn::getAllDataTypes() { return kDataTypes; }

static std::string getName(Type element) {
  if (isa<ComplexType>(element))
    return "complex64";
  bool isUnsigned = element.isUnsignedInteger();
  if (auto quantized = dyn_cast<quant::QuantizedType>(element)) {
    isUnsigned = !quantized.isSigned();
    element = quantized.getStorageType();
  }
  if (element.isInteger(1))
    return "bool";
  const char *integer = isUnsigned ? "uint" : "int";
  return (isa<FloatType>(element) ? "float" : integer) +
         std::to_string(element.getIntOrFloatBitWidth());
}

const DataType &nn::getDataType(Type element) {
  std::string name = getName(element);
  return *llvm::find_if(
      kDataTypes, [&](const DataType &type) { return type.name == name; });
}
