// The `--input-value` option, which makes an input a constant.

#include "nn/Builders/Complex.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/GraphBuilder.h"
#include "nn/Import/Common/ImportOptions.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;

llvm::Error ImportOptions::addInputValue(StringRef text) {
  auto refuse = [&](const Twine &cause) {
    return llvm::createStringError("--input-value " + text + ": " + cause);
  };
  auto [name, list] = text.rsplit('=');
  if (list.empty())
    return refuse("expected NAME=VALUE, such as sr=16000 or size=480,640");
  std::vector<std::string> elements;
  for (StringRef element : llvm::split(list, ','))
    elements.push_back(element.trim().str());
  if (!inputValues.emplace(name, elements).second)
    return refuse("'" + name + "' was given a value already");
  return llvm::Error::success();
}

static std::optional<APInt> parseFloat(StringRef text, FloatType type) {
  APFloat value(type.getFloatSemantics());
  auto status = llvm::expectedToOptional(
      value.convertFromString(text, APFloat::rmNearestTiesToEven));
  if (!status || (*status & APFloat::opOverflow))
    return std::nullopt;
  return value.bitcastToAPInt();
}

static std::optional<APInt> parseElement(StringRef text, Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return parseFloat(text, real);
  unsigned width = type.getIntOrFloatBitWidth();
  bool isTrue = text.equals_insensitive("true");
  if (width == 1 && (isTrue || text.equals_insensitive("false")))
    return APInt(1, isTrue);
  if (width == 1 || type.isUnsignedInteger()) {
    uint64_t value = 0;
    if (text.getAsInteger(10, value) || !llvm::isUIntN(width, value))
      return std::nullopt;
    return APInt(width, value);
  }
  int64_t value = 0;
  if (text.getAsInteger(10, value) || !llvm::isIntN(width, value))
    return std::nullopt;
  return APInt(width, value, /*isSigned=*/true);
}

/// The first dynamic size takes the elements up, and any other is 1.
static Shape fitShape(const std::optional<Shape> &declared, int64_t count) {
  if (!declared)
    return count == 1 ? Shape() : Shape{count};
  Shape shape = *declared;
  std::ranges::replace(shape, ShapedType::kDynamic, 1);
  const int64_t *open = llvm::find(*declared, ShapedType::kDynamic);
  if (open != declared->end() && countElements(shape) > 0)
    shape[open - declared->begin()] =
        llvm::divideCeilSigned(count, countElements(shape));
  return shape;
}

FailureOr<Value>
ImportOptions::buildInputValue(GraphBuilder &b, const std::string &name,
                               Type element,
                               const std::optional<Shape> &declared) const {
  const std::vector<std::string> &texts = inputValues.at(name);
  int64_t count = std::ssize(texts), width = getElementBytes(element);
  Shape shape = fitShape(declared, count);
  if (count != 1 && count != countElements(shape))
    return b.fail() << "--input-value gives '" << name << "' " << count
                    << " elements, but its shape is "
                    << formatInputShape(declared.value_or(shape));
  std::vector<char> bytes;
  for (StringRef text : texts) {
    std::optional<APInt> bits = parseElement(text, element);
    if (!bits)
      return b.fail() << "--input-value gives '" << name << "' the element '"
                      << text << "', which is no " << element;
    const auto *first = reinterpret_cast<const char *>(bits->getRawData());
    bytes.insert(bytes.end(), first, first + width);
  }
  Value given = b.constant(
      RankedTensorType::get(count == 1 ? Shape() : shape, element), bytes);
  Value filled = b.broadcast(given, shape);
  if (!filled)
    return failure();
  return filled;
}
