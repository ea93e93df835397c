#include "nn/Support/DataTypes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "nn/Runtime/dtypes.h"

using namespace mlir;
using namespace nn;

static constexpr DataType kDataTypes[] = {
#define NN_ROW(code, name, kind, bytes, cName) {name, cName, code},
    NN_FOR_EACH_DTYPE(NN_ROW)
#undef NN_ROW
};

ArrayRef<DataType> nn::getAllDataTypes() {
  // No graph has this one.
  static_assert(std::end(kDataTypes)[-1].code == NN_COMPLEX128);
  return ArrayRef(kDataTypes).drop_back();
}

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
  if (element.isBF16())
    return "bfloat16";
  const char *integer = isUnsigned ? "uint" : "int";
  return (isa<FloatType>(element) ? "float" : integer) +
         std::to_string(element.getIntOrFloatBitWidth());
}

const DataType &nn::getDataType(Type element) {
  std::string name = getName(element);
  const DataType *found = llvm::find_if(
      kDataTypes, [&](const DataType &type) { return type.name == name; });
  if (found == std::end(kDataTypes))
    llvm::reportFatalInternalError("no port can hold " + Twine(name));
  return *found;
}
