// Reading a device file's JSON, with errors that give the place.

#ifndef NN_DEVICES_JSON_H
#define NN_DEVICES_JSON_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace nn {

mlir::FailureOr<llvm::json::Value> parseJsonFile(llvm::StringRef path,
                                                 mlir::Location loc);

/// A value in the file that knows its place, for messages. It is absent if its
/// key is, or if its parent was in error.
class JsonNode {
public:
  struct File {
    mlir::Location loc;
    bool hasErrors = false;
  };

  JsonNode(File &file, const llvm::json::Value *value, std::string path)
      : file(&file), value(value), path(std::move(path)) {}

  explicit operator bool() const { return value; }
  const llvm::json::Value *operator->() const { return value; }
  const llvm::json::Value &operator*() const { return *value; }

  mlir::InFlightDiagnostic error() const {
    file->hasErrors = true;
    return mlir::emitError(file->loc) << path << (path.empty() ? "" : ": ");
  }

  mlir::Location getLoc() const { return file->loc; }

  JsonNode operator[](llvm::StringRef key) const {
    const llvm::json::Object *object = value ? value->getAsObject() : nullptr;
    return {*file, object ? object->get(key) : nullptr,
            (path + (path.empty() ? "" : ".") + key).str()};
  }

  std::map<std::string, JsonNode> members() const {
    std::map<std::string, JsonNode> members;
    if (expect(llvm::json::Value::Object, "an object"))
      for (const auto &member : *value->getAsObject())
        members.emplace(member.first.str(), (*this)[member.first]);
    return members;
  }

  std::vector<JsonNode> elements() const {
    std::vector<JsonNode> elements;
    if (expect(llvm::json::Value::Array, "a list"))
      for (const llvm::json::Value &element : *value->getAsArray())
        elements.emplace_back(*file, &element,
                              path + "[" + std::to_string(elements.size()) +
                                  "]");
    return elements;
  }

  /// An empty list of choices could mean all or none.
  std::vector<JsonNode> choices() const {
    if (value && value->getAsArray() && value->getAsArray()->empty())
      error() << "must not be empty; leave the key out to allow any";
    return elements();
  }

  void checkKeys(llvm::ArrayRef<llvm::StringRef> required,
                 llvm::ArrayRef<llvm::StringRef> optional = {}) const {
    auto known = llvm::to_vector(
        llvm::concat<const llvm::StringRef>(required, optional));
    for (const auto &[key, member] : members())
      if (!llvm::is_contained(known, key))
        member.error() << "unknown key (the keys are "
                       << llvm::join(known, ", ") << ")";
    for (llvm::StringRef key : required)
      if (value && value->getAsObject() && !(*this)[key])
        error() << "the key \"" << key << "\" is missing";
  }

  std::string text() const {
    if (!expect(llvm::json::Value::String, "a string"))
      return {};
    llvm::StringRef text = *value->getAsString();
    if (text.empty() || text.contains('\0'))
      error() << "must not be empty, or hold a zero byte";
    return text.str();
  }

  double positive() const {
    if (!expect(llvm::json::Value::Number, "a number"))
      return 1;
    if (*value->getAsNumber() <= 0)
      error() << "must be above 0, not " << spelling();
    return *value->getAsNumber();
  }

  std::string notNegative() const {
    if (expect(llvm::json::Value::Number, "a number") &&
        *value->getAsNumber() < 0)
      error() << "must not be negative, as " << spelling() << " is";
    return spelling();
  }

  /// Leaves `number` as it is if the key is absent.
  void readNotNegative(double &number) const {
    if (!value)
      return;
    notNegative();
    number = value->getAsNumber().value_or(number);
  }

  std::string spelling() const { return llvm::formatv("{0}", *value); }

private:
  bool expect(llvm::json::Value::Kind kind, llvm::StringRef description) const {
    if (value && value->kind() != kind)
      error() << "expected " << description << ", not "
              << llvm::StringRef(spelling()).take_front(60).str();
    return value && value->kind() == kind;
  }

  File *file;
  const llvm::json::Value *value;
  std::string path;
};

} // namespace nn

#endif // NN_DEVICES_JSON_H
