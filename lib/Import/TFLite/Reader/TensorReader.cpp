#include "TensorReader.h"

#include "QuantizedTypes.h"
#include "Sparse.h"
#include "StoredTypes.h"
#include "Versions.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/IR/Limits.h"
#include "nn/Dialect/Utils/BlockWeights.h"
#include "nn/Dialect/Utils/Constants.h"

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

static const BlockwiseQuantization *getBlocks(const Tensor &tensor) {
  const QuantizationParameters *parameters = tensor.quantization();
  return parameters ? parameters->details_as_BlockwiseQuantization() : nullptr;
}

FailureOr<Type> TensorReader::getElementType(int64_t index,
                                             Location user) const {
  TensorType type = get(index).type();
  Builder builder(user.getContext());
  if (std::optional<std::string> part = findNewerPart(get(index)))
    return emitError(index, user) << "cannot be read: " << *part << kIsNewer;
  if (getNarrowFloat(type) && isConstant(index))
    return Type(builder.getF32Type());
  if (type == TensorType::RESOURCE && !isConstant(index) &&
      !get(index).is_variable())
    return Type(builder.getIndexType());
  if (getBlocks(get(index)) && isConstant(index))
    return Type(builder.getF32Type());
  Type plain = getPlainType(type, builder);
  if (!plain)
    return emitError(index, user)
           << "has type " << getTypeName(type) << ", which is "
           << (getNarrowFloat(type) ? "supported only for constants"
                                    : "not supported");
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

static void widenFloats(ArrayRef<char> narrow, const llvm::fltSemantics &format,
                        MutableArrayRef<char> floats) {
  unsigned bits = APFloat::getSizeInBits(format);
  for (size_t index = 0; index < floats.size() / sizeof(float); ++index) {
    uint64_t word = 0;
    std::memcpy(&word, &narrow[index * bits / 8], bits / 8);
    float value = APFloat(format, APInt(bits, word)).convertToFloat();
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
  const llvm::fltSemantics *narrow = getNarrowFloat(tensor.type());
  ArrayRef<char> data = file.getData(tensor);
  std::optional<unsigned> packedBits = getPackedBits(tensor.type());
  int64_t bits =
      narrow ? APFloat::getSizeInBits(*narrow)
             : packedBits.value_or(8 * getElementBytes(type.getElementType()));
  int64_t needed = llvm::divideCeil(type.getNumElements() * bits, 8);
  if (std::ssize(data) != needed)
    return emitError(index, user)
           << "has " << data.size() << " bytes of data, but "
           << getTypeName(tensor.type()) << formatList(type.getShape())
           << " takes " << needed;

  ElementsAttr &shared =
      elements[{data.data(), static_cast<int>(tensor.type())}];
  if (shared && shared.size() != type.getNumElements())
    shared = nullptr;
  if (!shared && narrow)
    shared = makeElements(type, [&](MutableArrayRef<char> floats) {
      widenFloats(data, *narrow, floats);
    });
  else if (!shared && packedBits)
    shared = makeElements(type, [&](MutableArrayRef<char> bytes) {
      unpack(data, *packedBits, tensor.type() != TensorType::UINT4, bytes);
    });
  else if (!shared)
    shared = makeElements(type, data);
  return reshapeElements(shared, type.getShape());
}

FailureOr<std::vector<float>>
TensorReader::readBlockParameters(int64_t index, int64_t source, StringRef role,
                                  int64_t count, Location user) {
  auto refuse = [&] {
    return emitError(index, user) << "needs a constant with the " << role
                                  << " of its " << count << " blocks";
  };
  if (source < 0 || source >= sizeOf(graph.tensors()) ||
      getBlocks(get(source)) || !isConstant(source))
    return refuse();
  FailureOr<ElementsAttr> data = getElements(source, user);
  if (failed(data))
    return failure();
  Type element = getPlainType(get(source).type(), Builder(user.getContext()));
  if (data->size() != count ||
      !(data->getElementType().isF32() || element.isInteger()))
    return refuse();
  ConstantBytes bytes(*data);
  std::vector<float> values;
  for (int64_t i : llvm::seq(count))
    values.push_back(data->getElementType().isF32()
                         ? bytes.at<float>(i)
                         : readInteger(bytes, element, i));
  return values;
}

FailureOr<TensorReader::Blocks>
TensorReader::readBlocks(int64_t index, RankedTensorType type, Location user) {
  const BlockwiseQuantization &blocks = *getBlocks(get(index));
  ArrayRef<int64_t> shape = type.getShape();
  Shape block = toList(blocks.block_shape()), grid;
  if (block.empty() && !shape.empty()) {
    block.assign(shape.size(), 1);
    block.back() = blocks.block_size();
  }
  Type storage = getPlainType(get(index).type(), Builder(user.getContext()));
  if (!storage || !storage.isInteger(8) || shape.empty() ||
      get(index).sparsity() ||
      !llvm::equal(shape, block, [](int64_t size, int64_t side) {
        return side > 0 && size % side == 0;
      }))
    return emitError(index, user)
           << "is quantised in blocks of " << formatList(block)
           << ", which needs dense integers of up to 8 bits, and whole blocks";
  for (auto [size, side] : llvm::zip(shape, block))
    grid.push_back(size / side);
  int64_t count = countElements(grid);
  auto scales =
      readBlockParameters(index, blocks.scales(), "scales", count, user);
  if (failed(scales))
    return failure();
  auto zeroPoints = blocks.zero_points() == kOmitted
                        ? std::vector<float>(count)
                        : readBlockParameters(index, blocks.zero_points(),
                                              "zero points", count, user);
  FailureOr<ElementsAttr> steps = decode(index, type.clone(storage), user);
  if (failed(zeroPoints) || failed(steps))
    return failure();
  return Blocks{block, grid, *scales, *zeroPoints, *steps};
}

FailureOr<ElementsAttr> TensorReader::dequantizeBlocks(int64_t index,
                                                       RankedTensorType type,
                                                       Location user) {
  FailureOr<Blocks> blocks = readBlocks(index, type, user);
  if (failed(blocks))
    return failure();
  auto &[block, grid, scales, zeroPoints, steps] = *blocks;
  ArrayRef<int64_t> shape = type.getShape();
  Type storage = steps.getElementType();
  ConstantBytes integers(steps);
  Shape strides = getStrides(shape), gridStrides = getStrides(grid);
  return makeElements(type, [&](MutableArrayRef<char> floats) {
    for (int64_t i = 0, own = 0; i < type.getNumElements(); ++i) {
      if (i % block.back() == 0) {
        own = 0;
        for (size_t axis = 0; axis < shape.size(); ++axis)
          own +=
              i / strides[axis] % shape[axis] / block[axis] * gridStrides[axis];
      }
      float value =
          scales[own] * (readInteger(integers, storage, i) - zeroPoints[own]);
      std::memcpy(&floats[i * sizeof value], &value, sizeof value);
    }
  });
}

FailureOr<Value> TensorReader::build(GraphBuilder &b, int64_t index,
                                     Location user) {
  FailureOr<RankedTensorType> type = getType(index, user);
  if (failed(type))
    return failure();
  if (getBlocks(get(index)) && type->getRank() == 2) {
    FailureOr<Blocks> blocks = readBlocks(index, *type, user);
    if (failed(blocks))
      return failure();
    auto steps = cast<RankedTensorType>(blocks->steps.getType());
    Value zeros = b.floats(blocks->grid, blocks->zeroPoints),
          whole = b.convert(zeros, steps.getElementType());
    ElementsAttr exact = getConstantElements(b.convert(whole, b.getF32Type()));
    if (blocks->block[0] == 1 && exact &&
        ConstantBytes(exact).bytes() ==
            ConstantBytes(getConstantElements(zeros)).bytes())
      if (Value packed = packBlocks(b, b.constant(steps, blocks->steps),
                                    b.floats(blocks->grid, blocks->scales),
                                    whole, 1, blocks->block[1]))
        return packed;
  }
  FailureOr<ElementsAttr> elements = getElements(index, user);
  if (failed(elements))
    return failure();
  return b.constant(*type, *elements);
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
