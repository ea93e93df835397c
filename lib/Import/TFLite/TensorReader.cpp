#include "TensorReader.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/Constants.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace nn::tflite {

std::string TensorReader::getName(int64_t index) const {
  StringRef name = toText(get(index).name());
  return name.empty() ? "tensor_" + std::to_string(index) : name.str();
}

bool TensorReader::isConstant(int64_t index) const {
  return !file.getData(get(index)).empty() ||
         llvm::is_contained(toList(get(index).shape()), 0);
}

InFlightDiagnostic TensorReader::emitError(int64_t index, Location user) const {
  return mlir::emitError(user) << "tensor '" << getName(index) << "' ";
}

static std::string getTypeName(TensorType type) {
  StringRef name = EnumNameTensorType(type);
  return name.empty() ? "number " + std::to_string(static_cast<int>(type))
                      : name.lower();
}

static bool isQuantized(const Tensor &tensor) {
  // Training can leave scales on float tensors, where they mean nothing.
  const QuantizationParameters *parameters = tensor.quantization();
  return parameters && tensor.type() != TensorType::FLOAT32 &&
         tensor.type() != TensorType::FLOAT16 &&
         (sizeOf(parameters->scale()) > 0 ||
          parameters->details_type() != QuantizationDetails::NONE);
}

FailureOr<Type> TensorReader::getElementType(int64_t index,
                                             Location user) const {
  TensorType type = get(index).type();
  if (isQuantized(get(index)))
    return emitError(index, user)
           << "is quantised " << getTypeName(type)
           << ", which is not supported; export the model with float32 or "
              "float16 weights";
  Builder builder(user.getContext());
  if (type == TensorType::FLOAT32 ||
      (type == TensorType::FLOAT16 && isConstant(index)))
    return Type(builder.getF32Type());
  if (type == TensorType::INT32 || type == TensorType::INT64)
    return Type(builder.getIntegerType(type == TensorType::INT32 ? 32 : 64));
  return emitError(index, user) << "has type " << getTypeName(type)
                                << ", which is not supported (float32 is)";
}

FailureOr<RankedTensorType> TensorReader::getType(int64_t index,
                                                  Location user) const {
  const Tensor &tensor = get(index);
  if (tensor.is_variable())
    return emitError(index, user) << "is a variable, which is not supported";
  if (tensor.sparsity())
    return emitError(index, user) << "is sparse, which is not supported; "
                                     "export the model without sparsity";
  if (tensor.external_buffer() != 0)
    return emitError(index, user)
           << "keeps its data in another file, which is not supported";
  FailureOr<Type> element = getElementType(index, user);
  if (failed(element))
    return failure();
  Shape shape = toList(tensor.shape());
  if (!isWithinLimits(shape))
    return emitError(index, user)
           << "has a negative or too large shape, " << formatList(shape);
  return RankedTensorType::get(shape, *element);
}

static void widenHalves(ArrayRef<char> halves, MutableArrayRef<char> floats) {
  using namespace llvm::support;
  for (size_t index = 0; index < halves.size() / 2; ++index) {
    APInt bits(16, endian::read16le(&halves[2 * index]));
    float value = APFloat(APFloat::IEEEhalf(), bits).convertToFloat();
    std::memcpy(&floats[sizeof value * index], &value, sizeof value);
  }
}

FailureOr<ElementsAttr> TensorReader::getElements(int64_t index,
                                                  Location user) {
  FailureOr<RankedTensorType> type = getType(index, user);
  if (failed(type))
    return failure();
  const Tensor &tensor = get(index);
  bool isHalf = tensor.type() == TensorType::FLOAT16;
  ArrayRef<char> data = file.getData(tensor);
  int64_t needed = getByteSize(*type) / (isHalf ? 2 : 1);
  if (std::ssize(data) != needed)
    return emitError(index, user)
           << "has " << data.size() << " bytes of data, but "
           << getTypeName(tensor.type()) << formatList(type->getShape())
           << " takes " << needed;

  ElementsAttr &shared =
      elements[{tensor.buffer(), static_cast<int>(tensor.type())}];
  if (!shared && isHalf)
    shared = makeElements(*type, [&](MutableArrayRef<char> floats) {
      widenHalves(data, floats);
    });
  else if (!shared)
    shared = makeElements(*type, data);
  return reshapeElements(shared, type->getShape());
}

} // namespace nn::tflite
