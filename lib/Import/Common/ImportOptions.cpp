#include "nn/Import/Common/ImportOptions.h"

#include "mlir/IR/Diagnostics.h"
#include "nn/Dialect/IR/Limits.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;

llvm::Error ImportOptions::addInputShape(StringRef text) {
  auto refuse = [&](const Twine &cause) {
    return llvm::createStringError("--input-shape " + text + ": " + cause);
  };
  if (!text.contains('='))
    return refuse("expected NAME=SHAPE, such as image=1x224x224x3");
  auto [name, sizes] = text.rsplit('=');
  Shape shape;
  if (!sizes.empty()) {
    for (StringRef size : llvm::split(sizes, 'x')) {
      int64_t &value = shape.emplace_back(ShapedType::kDynamic);
      if (size != "?" && (size.getAsInteger(10, value) || value < 0))
        return refuse("'" + size + "' is not a size");
    }
  }
  if (!isWithinLimits(shape))
    return refuse("the shape is too large for " + describeTensorLimits());
  if (!inputShapes.emplace(name, shape).second)
    return refuse("'" + name + "' was given a shape already");
  return llvm::Error::success();
}

llvm::Error ImportOptions::addInputs(ArrayRef<std::string> shapes,
                                     ArrayRef<std::string> values) {
  for (StringRef text : shapes)
    if (llvm::Error error = addInputShape(text))
      return error;
  for (StringRef text : values)
    if (llvm::Error error = addInputValue(text))
      return error;
  return llvm::Error::success();
}

std::string nn::formatInputShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_to_vector(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return llvm::join(sizes, "x");
}

LogicalResult nn::reportUnknownInput(Location location, StringRef option,
                                     StringRef name,
                                     ArrayRef<StringRef> inputs) {
  return emitError(location)
         << option << " names '" << name << "', but the inputs are '"
         << llvm::join(inputs, "', '") << "'";
}

LogicalResult nn::checkInputRank(Location location, StringRef name,
                                 ArrayRef<int64_t> given,
                                 ArrayRef<int64_t> stored) {
  if (given.size() == stored.size())
    return success();
  return emitError(location)
         << "--input-shape gives '" << name << "' the shape "
         << formatInputShape(given) << ", but it needs " << stored.size()
         << " axes, like its stored shape " << formatInputShape(stored);
}

FailureOr<bool> ImportOptions::findName(Location location, StringRef option,
                                        StringRef name,
                                        ArrayRef<StringRef> inputs) const {
  bool isOwn = llvm::is_contained(inputs, name);
  if (!isOwn && !usedNames)
    return reportUnknownInput(location, option, name, inputs);
  if (isOwn && usedNames)
    usedNames->insert(name);
  return isOwn;
}
