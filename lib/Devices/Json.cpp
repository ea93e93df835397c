#include "Json.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
namespace json = llvm::json;

/// The JSON parser recurses, and this bounds its depth.
constexpr size_t kMaxContainers = 10000;

/// The parser keeps the last of two equal keys without a word. `text` is valid.
static LogicalResult checkKeysAreUnique(StringRef text, Location file) {
  SmallVector<llvm::StringSet<>> openObjects;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{')
      openObjects.emplace_back();
    if (text[i] == '}')
      openObjects.pop_back();
    if (text[i] != '"')
      continue;
    size_t start = i;
    while (text[++i] != '"')
      i += text[i] == '\\';
    StringRef literal = text.slice(start, i + 1);
    if (text.substr(i + 1).ltrim().starts_with(':') &&
        !openObjects.back()
             .insert(*cantFail(json::parse(literal)).getAsString())
             .second)
      return emitError(file)
             << "line " << text.take_front(start).count('\n') + 1
             << ": the key " << literal << " appears twice in one object";
  }
  return success();
}

FailureOr<json::Value> nn::parseJsonFile(StringRef path, Location loc) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return emitError(loc) << "cannot read the device file: "
                          << buffer.getError().message();
  StringRef text = (*buffer)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  if (text.count('[') + text.count('{') > kMaxContainers)
    return emitError(loc) << "the device file has more than " << kMaxContainers
                          << " lists and objects";
  llvm::Expected<json::Value> parsed = json::parse(text);
  if (!parsed)
    return emitError(loc) << "the device file is not JSON in UTF-8: "
                          << toString(parsed.takeError());

  if (failed(checkKeysAreUnique(text, loc)))
    return failure();
  return std::move(*parsed);
}
