#include "ReadTracker.h"

#include "mlir/Support/LLVM.h"

using namespace mlir;

namespace nn {

void ReadTracker::expectInput(size_t index, const Twine &description) {
  inputs.emplace_back(index, description.str());
}

void ReadTracker::expectAttribute(StringRef name, const Twine &description) {
  attributes.push_back({name.str(), description.str()});
}

void ReadTracker::markAttribute(StringRef name) {
  auto *found = std::ranges::find(attributes, name, &Attribute::name);
  if (found != attributes.end())
    found->isRead = true;
}

std::optional<std::string> ReadTracker::findUnread() const {
  for (const auto &[index, description] : inputs)
    if (!readInputs[index])
      return description;
  for (const Attribute &attribute : attributes)
    if (!attribute.isRead)
      return attribute.description;
  return std::nullopt;
}

} // namespace nn
