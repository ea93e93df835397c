#include "TensorReader.h"

#include "OpTable.h"
#include "QuantizedTypes.h"
#include "Sparse.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/Constants.h"
#include "nn/Dialect/Limits.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace nn::tflite {

TensorReader::TensorReader(const ModelFile &file, const SubGraph &graph)
    : file(file), graph(graph) {
  for (int64_t position = 0; position < sizeOf(graph.operators()); ++position) {
    const Operator &op = *graph.operators()->Get(position);
    if (getBuiltin(file.getCode(op)) == BuiltinOperator::DENSIFY)
      densified.insert_range(toList(op.outputs()));
  }
}

std::string TensorReader::getName(int64_t index) const {
  StringRef name = toText(get(index).name());
  return name.empty() ? "tensor_" + std::to_string(index) : name.str();
}

bool TensorReader::isConstant(int64_t index) const {
  return !file.getData(get(index)).empty() || get(index).sparsity() ||
         densified.contains(index) ||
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

/// The bits that an element takes in the file, if several share a byte.
static std::optional<unsigned> getPackedBits(TensorType type) {
  if (type == TensorType::INT4 || type == TensorType::UINT4)
    return 4;
  return type == TensorType::INT2 ? std::optional(2U) : std::nullopt;
}

static Type getPlainType(TensorType type, Builder b) {
  switch (type) {
  case TensorType::FLOAT16:
    return b.getF16Type();
  case TensorType::FLOAT32:
    return b.getF32Type();
  case TensorType::FLOAT64:
    return b.getF64Type();
  case TensorType::COMPLEX64:
    return ComplexType::get(b.getF32Type());
  case TensorType::BOOL:
    return b.getI1Type();
  case TensorType::INT2:
  case TensorType::INT4:
  case TensorType::INT8:
    return b.getI8Type();
  case TensorType::INT16:
    return b.getI16Type();
  case TensorType::INT32:
    return b.getI32Type();
  case TensorType::INT64:
    return b.getI64Type();
  case TensorType::UINT4:
  case TensorType::UINT8:
    return b.getIntegerType(8, /*isSigned=*/false);
  case TensorType::UINT16:
    return b.getIntegerType(16, /*isSigned=*/false);
  case TensorType::UINT32:
    return b.getIntegerType(32, /*isSigned=*/false);
  case TensorType::UINT64:
    return b.getIntegerType(64, /*isSigned=*/false);
  default:
    return {};
  }
}

static const BlockwiseQuantization *getBlocks(const Tensor &tensor) {
  const QuantizationParameters *parameters = tensor.quantization();
  return parameters ? parameters->details_as_BlockwiseQuantization() : nullptr;
}

FailureOr<Type> TensorReader::getElementType(int64_t index,
                                             Location user) const {
  TensorType type = get(index).type();
  Builder builder(user.getContext());
  if (type == TensorType::FLOAT16 && isConstant(index))
    return Type(builder.getF32Type());
  if (type == TensorType::RESOURCE && !isConstant(index) &&
      !get(index).is_variable())
    return Type(builder.getIndexType());
  if (getBlocks(get(index)) && isConstant(index))
    return Type(builder.getF32Type());
  Type plain = getPlainType(type, builder);
  if (!plain || (getPackedBits(type) && !isConstant(index)))
    return emitError(index, user)
           << "has type " << getTypeName(type) << ", which is "
           << (plain ? "supported only for constants" : "not supported");
  return readQuantizedType(get(index), plain, isConstant(index),
                           [&] { return emitError(index, user); });
}

FailureOr<RankedTensorType> TensorReader::getType(int64_t index,
                                                  Location user) const {
  const Tensor &tensor = get(index);
  if (tensor.is_variable() &&
      (!file.getData(tensor).empty() || tensor.sparsity()))
    return emitError(index, user) << "is a variable, and so cannot have data";
  FailureOr<Type> element = getElementType(index, user);
  if (failed(element))
    return failure();
  Shape shape = toList(tensor.shape());
  if (!isWithinLimits(shape))
    return emitError(index, user)
           << "has a negative or too large shape, " << formatList(shape)
           << ", past " << describeTensorLimits();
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

/// The first element is in the lowest bits.
static void unpack(ArrayRef<char> packed, unsigned bits, bool isSigned,
                   MutableArrayRef<char> bytes) {
  for (auto [index, byte] : llvm::enumerate(bytes)) {
    unsigned value =
        (packed[index * bits / 8] >> (index * bits % 8)) & llvm::maxUIntN(bits);
    byte =
        static_cast<char>(isSigned ? llvm::SignExtend32(value, bits) : value);
  }
}

FailureOr<ElementsAttr>
TensorReader::decode(int64_t index, RankedTensorType type, Location user) {
  const Tensor &tensor = get(index);
  bool isHalf = tensor.type() == TensorType::FLOAT16;
  ArrayRef<char> data = file.getData(tensor);
  std::optional<unsigned> packedBits = getPackedBits(tensor.type());
  int64_t needed = packedBits
                       ? llvm::divideCeil(getByteSize(type) * *packedBits, 8)
                       : getByteSize(type) / (isHalf ? 2 : 1);
  if (std::ssize(data) != needed)
    return emitError(index, user)
           << "has " << data.size() << " bytes of data, but "
           << getTypeName(tensor.type()) << formatList(type.getShape())
           << " takes " << needed;

  ElementsAttr &shared =
      elements[{data.data(), static_cast<int>(tensor.type())}];
  if (shared && shared.size() != type.getNumElements())
    shared = nullptr;
  if (!shared && isHalf)
    shared = makeElements(
        type, [&](MutableArrayRef<char> floats) { widenHalves(data, floats); });
  else if (!shared && packedBits)
    shared = makeElements(type, [&](MutableArrayRef<char> bytes) {
      unpack(data, *packedBits, tensor.type() != TensorType::UINT4, bytes);
    });
  else if (!shared)
    shared = makeElements(type, data);
  return reshapeElements(shared, type.getShape());
}

/// Each run of `block_size` elements along the last axis has its own scale.
FailureOr<ElementsAttr> TensorReader::dequantizeBlocks(int64_t index,
                                                       RankedTensorType type,
                                                       Location user) {
  const BlockwiseQuantization &blocks = *getBlocks(get(index));
  int64_t size = blocks.block_size(), source = blocks.scales();
  if (!llvm::is_contained(
          {TensorType::INT2, TensorType::INT4, TensorType::INT8},
          get(index).type()) ||
      blocks.zero_points() != kOmitted || size < 1 || type.getRank() == 0 ||
      type.getShape().back() % size != 0)
    return emitError(index, user)
           << "is quantised in blocks of " << size
           << ", which needs signed integers of up to 8 bits, no zero points, "
              "and whole blocks on the last axis";
  int64_t count = type.getNumElements() / size;
  auto lacksScales = [&] {
    return emitError(index, user)
           << "needs a float constant with the scales of its " << count
           << " blocks";
  };
  if (source < 0 || source >= sizeOf(graph.tensors()) || getBlocks(get(source)))
    return lacksScales();
  FailureOr<ElementsAttr> scales = getElements(source, user);
  FailureOr<ElementsAttr> steps =
      decode(index, type.clone(Builder(user.getContext()).getI8Type()), user);
  if (failed(scales) || failed(steps))
    return failure();
  if (!scales->getElementType().isF32() || scales->size() != count)
    return lacksScales();

  ConstantBytes factors(*scales), integers(*steps);
  return makeElements(type, [&](MutableArrayRef<char> floats) {
    for (int64_t i = 0; i < count * size; ++i) {
      float value = factors.at<float>(i / size) * integers.at<int8_t>(i);
      std::memcpy(&floats[i * sizeof value], &value, sizeof value);
    }
  });
}

FailureOr<ElementsAttr> TensorReader::getElements(int64_t index,
                                                  Location user) {
  FailureOr<RankedTensorType> type = getType(index, user);
  if (failed(type))
    return failure();
  if (getBlocks(get(index)))
    return dequantizeBlocks(index, *type, user);
  if (!get(index).sparsity())
    return decode(index, *type, user);

  if (getByteSize(*type) > kMaxImpliedBytes)
    return emitError(index, user)
           << "is sparse, and too large to expand: " << *type;
  FailureOr<std::vector<int64_t>> places =
      locateSparseValues(get(index), [&] { return emitError(index, user); });
  if (failed(places))
    return failure();
  FailureOr<ElementsAttr> stored =
      decode(index, type->clone({std::ssize(*places)}), user);
  if (failed(stored))
    return failure();
  ConstantBytes values(*stored);
  int64_t size = getElementBytes(type->getElementType());
  return makeElements(*type, [&](MutableArrayRef<char> dense) {
    for (auto [position, place] : llvm::enumerate(*places))
      std::memcpy(&dense[place * size], &values.bytes()[position * size], size);
  });
}

} // namespace nn::tflite
