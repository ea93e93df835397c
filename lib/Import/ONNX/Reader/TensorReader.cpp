#include "TensorReader.h"

#include "Import/Common/WeightFiles.h"
#include "nn/Builders/Shapes.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Support/Files.h"

using namespace mlir;

namespace nn::onnx {

static InFlightDiagnostic diagnose(GraphBuilder &b,
                                   const proto::Tensor &tensor) {
  if (tensor.name().empty())
    return b.fail() << "a constant ";
  return b.fail() << "the constant '" << tensor.name() << "' ";
}

static DataType typeOf(const proto::Tensor &tensor) {
  return static_cast<DataType>(tensor.element());
}

/// Null after an error.
static RankedTensorType getType(GraphBuilder &b, const proto::Tensor &tensor,
                                const Shape &shape) {
  Type element = getElementType(typeOf(tensor), b.getContext());
  if (!element)
    diagnose(b, tensor) << "has elements of " << getTypeName(typeOf(tensor))
                        << ", which are not supported";
  else if (llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
           !isWithinLimits(shape))
    diagnose(b, tensor) << "has the impossible shape " << formatList(shape);
  else
    return RankedTensorType::get(shape, element);
  return {};
}

static int64_t getStoredBits(DataType type, Type element) {
  if (type == DataType::BFloat16)
    return 16;
  return isHeldWider(type) ? 4 : 8 * getElementBytes(element);
}

/// A typed field's numbers, each cut to `width` bytes, as raw data has them.
static std::string packTypedData(const proto::Tensor &tensor, int64_t width) {
  std::string bytes;
  auto pack = [&](const auto &numbers) {
    for (auto number : numbers)
      bytes.append(reinterpret_cast<const char *>(&number), width);
  };
  DataType type = typeOf(tensor);
  if (type == DataType::Float)
    pack(tensor.floats());
  else if (type == DataType::Double)
    pack(tensor.doubles());
  else if (type == DataType::Int64)
    pack(tensor.integers());
  else if (type == DataType::UInt32 || type == DataType::UInt64)
    pack(tensor.unsigned_integers());
  else
    pack(tensor.narrow_integers());
  return bytes;
}

static void widen(DataType type, StringRef stored, MutableArrayRef<char> held) {
  if (type == DataType::BFloat16) {
    for (size_t at = 0; at < stored.size(); at += 2)
      std::memcpy(&held[2 * at + 2], stored.data() + at, 2);
  } else if (isHeldWider(type)) {
    for (auto [index, byte] : llvm::enumerate(held)) {
      int nibble = (stored[index / 2] >> (index % 2 * 4)) & 15;
      byte =
          static_cast<char>(type == DataType::Int4 ? (nibble ^ 8) - 8 : nibble);
    }
  } else if (type == DataType::Bool) {
    llvm::transform(stored, held.begin(), [](char byte) { return byte != 0; });
  } else {
    llvm::copy(stored, held.begin());
  }
}

/// Of the keys of external data. ONNX Runtime notes where it has put a second
/// copy, packed for its own kernels.
static bool isNote(StringRef key) {
  return key == "checksum" || key == "basepath" || key.starts_with("prepacked");
}

FailureOr<StringRef> TensorReader::readExternal(GraphBuilder &b,
                                                const proto::Tensor &tensor,
                                                uint64_t expectedBytes) {
  StringRef name;
  uint64_t offset = 0, length = 0;
  for (const proto::Setting &setting : tensor.external()) {
    StringRef key = setting.key(), value = setting.value();
    if (key == "location")
      name = value;
    else if (isNote(key))
      continue;
    else if (key != "offset" && key != "length")
      return diagnose(b, tensor)
             << "has external data with the unknown key '" << key << "'";
    else if (value.getAsInteger(10, key == "offset" ? offset : length))
      return diagnose(b, tensor) << "has the " << key << " '" << value
                                 << "', which is not a count of bytes";
  }
  if (name.empty())
    return diagnose(b, tensor) << "lies in another file, but does not name it";
  std::unique_ptr<llvm::MemoryBuffer> &file = files[name];
  if (!file)
    file = openWeightFile(modelPath, name, b.getLoc());
  if (!file)
    return failure();
  length = length == 0 ? expectedBytes : length;
  uint64_t size = file->getBufferSize();
  if (offset > size || length > size - offset)
    return diagnose(b, tensor)
           << "is " << length << " bytes at offset " << offset << ", but '"
           << name << "' has only " << size;
  return file->getBuffer().substr(offset, length);
}

ElementsAttr TensorReader::decode(GraphBuilder &b,
                                  const proto::Tensor &tensor) {
  RankedTensorType type = getType(b, tensor, llvm::to_vector(tensor.shape()));
  if (!type)
    return {};
  int64_t bits = getStoredBits(typeOf(tensor), type.getElementType());
  uint64_t expected = llvm::divideCeil(type.getNumElements() * bits, 8);
  std::string packed;
  FailureOr<StringRef> stored = StringRef(tensor.raw());
  if (tensor.has_segment()) {
    stored = diagnose(b, tensor)
             << "is stored in segments, which are not supported";
  } else if (tensor.place() == 1) {
    stored = readExternal(b, tensor, expected);
  } else if (tensor.place() != 0) {
    stored = diagnose(b, tensor)
             << "has the unknown data_location " << tensor.place();
  } else if (tensor.raw().empty()) {
    packed = packTypedData(tensor, llvm::divideCeilSigned(bits, 8));
    stored = StringRef(packed);
  }
  if (failed(stored))
    return {};
  if (stored->size() != expected) {
    diagnose(b, tensor) << "has " << stored->size() << " bytes, but "
                        << getTypeName(typeOf(tensor)) << " "
                        << formatList(type.getShape()) << " needs " << expected;
    return {};
  }
  ElementsAttr data = makeElements(type, [&](MutableArrayRef<char> held) {
    widen(typeOf(tensor), *stored, held);
  });
  // `decoded` keeps the copy, and a large model has no room for both.
  if (expected >= 1 << 16) {
    std::string().swap(*const_cast<proto::Tensor &>(tensor).mutable_raw());
    for (const auto &file : files)
      if (file.second)
        releasePages(*file.second);
  }
  return data;
}

/// The row-major offset of each value. There is an index, or a row of
/// coordinates, for each.
static FailureOr<Shape> findPlaces(ElementsAttr indices, int64_t count,
                                   ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> layout = indices.getShapedType().getShape();
  Shape limits =
      layout.size() == 2 ? Shape(shape) : Shape{countElements(shape)};
  if (!indices.getElementType().isSignlessInteger(64) ||
      indices.getNumElements() != count * std::ssize(limits))
    return failure();
  ConstantBytes data(indices);
  Shape places(count, 0);
  int64_t next = 0;
  for (int64_t &place : places) {
    for (int64_t limit : limits) {
      auto index = data.at<int64_t>(next++);
      if (index < 0 || index >= limit)
        return failure();
      place = place * limit + index;
    }
  }
  return places;
}

ElementsAttr TensorReader::decode(GraphBuilder &b,
                                  const proto::SparseTensor &tensor) {
  constexpr int64_t maxBytes = int64_t{1} << 31;
  RankedTensorType type =
      getType(b, tensor.values(), llvm::to_vector(tensor.shape()));
  ElementsAttr values = type ? decode(b, tensor.values()) : nullptr;
  if (!values)
    return {};
  if (getByteSize(type) > maxBytes) {
    diagnose(b, tensor.values()) << "is sparse, and would take "
                                 << getByteSize(type) << " bytes written out";
    return {};
  }
  FailureOr<Shape> places = Shape();
  if (!values.empty()) {
    ElementsAttr indices = decode(b, tensor.indices());
    if (!indices)
      return {};
    places = findPlaces(indices, values.getNumElements(), type.getShape());
  }
  if (failed(places)) {
    diagnose(b, tensor.values())
        << "needs an int64 position inside " << formatList(type.getShape())
        << " for each value";
    return {};
  }
  ConstantBytes data(values);
  int64_t width = getElementBytes(type.getElementType());
  return makeElements(type, [&](MutableArrayRef<char> held) {
    for (auto [index, place] : llvm::enumerate(*places))
      std::memcpy(&held[place * width], &data.bytes()[index * width], width);
  });
}

static Constant makeConstant(GraphBuilder &b, ElementsAttr data,
                             DataType type) {
  if (!data)
    return {};
  auto held = RankedTensorType::get(data.getShapedType().getShape(),
                                    getElementType(type, b.getContext()));
  return {b.constant(held, data),
          isHeldWider(type) ? type : DataType::Undefined};
}

Constant TensorReader::read(GraphBuilder &b, const proto::Tensor &tensor) {
  ElementsAttr &data = decoded[&tensor];
  if (!data)
    data = decode(b, tensor);
  return makeConstant(b, data, typeOf(tensor));
}

Constant TensorReader::read(GraphBuilder &b,
                            const proto::SparseTensor &tensor) {
  ElementsAttr &data = decoded[&tensor];
  if (!data)
    data = decode(b, tensor);
  return makeConstant(b, data, typeOf(tensor.values()));
}

} // namespace nn::onnx
