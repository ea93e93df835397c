// Nothing in a file is ignored. An importer lists what the file sets on a node,
// each accessor notes what it reads, and what is left once the node is built is
// an error. So a builder cannot overlook an input or an attribute.

#ifndef NN_IMPORT_COMMON_READTRACKER_H
#define NN_IMPORT_COMMON_READTRACKER_H

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"

namespace nn {

class ReadTracker {
public:
  explicit ReadTracker(size_t inputCount) : readInputs(inputCount) {}

  // `description` is how a message names it.

  void expectInput(size_t index, const llvm::Twine &description);
  void expectAttribute(llvm::StringRef name, const llvm::Twine &description);

  void markInput(size_t index) { readInputs.set(index); }
  void markAllInputs() { readInputs.set(); }
  /// Of several with one name, this reads only the first.
  void markAttribute(llvm::StringRef name);

  /// The description of the first that was expected and not read.
  std::optional<std::string> findUnread() const;

private:
  struct Attribute {
    std::string name, description;
    bool isRead = false;
  };

  llvm::BitVector readInputs;
  llvm::SmallVector<std::pair<size_t, std::string>, 4> inputs;
  llvm::SmallVector<Attribute, 4> attributes;
};

} // namespace nn

#endif // NN_IMPORT_COMMON_READTRACKER_H
