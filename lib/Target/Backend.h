// LLVM's optimiser, code generator and linker, as the emitters use them.
#ifndef NN_LIB_TARGET_BACKEND_H
#define NN_LIB_TARGET_BACKEND_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace nn {

class Backend {
public:
  static llvm::Expected<Backend> create(const llvm::Triple &triple);

  /// Also sets the module's target. It removes no function.
  void optimize(llvm::Module &module);
  std::string compile(llvm::Module &module);

private:
  std::unique_ptr<llvm::TargetMachine> machine;
};

/// Note that the linker resets all of LLVM's command-line options.
llvm::Expected<std::string> linkSharedLibrary(llvm::StringRef object);

} // namespace nn

#endif // NN_LIB_TARGET_BACKEND_H
