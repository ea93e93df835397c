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

/// The parser's message is "[LINE:COLUMN, byte=N]: Cause", and points just past
/// the cause.
static LogicalResult reportSyntaxError(StringRef message, StringRef text,
                                       StringRef path, MLIRContext *context) {
  size_t offset = 0;
  if (json::isUTF8(text, &offset)) {
    message.split("byte=").second.consumeInteger(10, offset);
    offset -= offset > 0;
  }
  StringRef before = text.take_front(offset), rest = text.substr(offset),
            cause = message.split("]: ").second;
  if (rest.starts_with('/') || rest.starts_with('#'))
    cause = "JSON has no comments";
  else if (before.rtrim().ends_with(',') &&
           (rest.starts_with(']') || rest.starts_with('}')))
    cause = "JSON allows no comma after the last item";
  else if (rest.starts_with('\''))
    cause = "JSON's strings take double quotes";
  size_t column = offset - before.rfind('\n');
  return emitError(
             FileLineColLoc::get(context, path, before.count('\n') + 1, column))
         << "the device file is not JSON in UTF-8: " << cause;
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
    return reportSyntaxError(toString(parsed.takeError()), text, path,
                             loc.getContext());

  if (failed(checkKeysAreUnique(text, loc)))
    return failure();
  return std::move(*parsed);
}
