#ifndef NN_TARGET_OBJECT_LINKJOB_H
#define NN_TARGET_OBJECT_LINKJOB_H

#include "lld/Common/Driver.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

namespace nn {

using ObjectBytes = llvm::SmallString<0>;

/// One run of lld, on files in a temporary folder. Their names are fixed, since
/// some get into the output. The linker resets all of LLVM's command-line
/// options.
class LinkJob {
public:
  /// The first of `arguments` is the name that tells lld its flavour.
  LinkJob(lld::DriverDef driver, std::vector<std::string> arguments);
  ~LinkJob();

  /// An input, which `write` makes at the path that it is given.
  void add(const llvm::Twine &name,
           llvm::function_ref<llvm::Error(llvm::StringRef)> write);
  void add(const llvm::Twine &name, llvm::StringRef contents);
  /// Frees each object once it is in its file.
  void add(llvm::MutableArrayRef<ObjectBytes> objects);
  llvm::Expected<std::string> run(llvm::StringRef outputName);

private:
  lld::DriverDef driver;
  std::vector<std::string> arguments;
  llvm::SmallString<128> folder;
  /// The first thing that went wrong.
  std::string problem;
};

} // namespace nn

#endif // NN_TARGET_OBJECT_LINKJOB_H
