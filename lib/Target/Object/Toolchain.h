// LLVM's optimiser, code generator and linker, as the emitters use them.
#ifndef NN_TARGET_OBJECT_TOOLCHAIN_H
#define NN_TARGET_OBJECT_TOOLCHAIN_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace nn {

class Toolchain {
public:
  static llvm::Expected<Toolchain> create(const llvm::Triple &triple);

  /// Also sets the module's target. It removes no function.
  void optimize(llvm::Module &module);
  void compile(llvm::Module &module, llvm::raw_pwrite_stream &object);
  /// Compiles to a shared library. The linker resets all of LLVM's command-line
  /// options.
  llvm::Error link(llvm::Module &module, llvm::raw_ostream &library);

private:
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace nn

#endif // NN_TARGET_OBJECT_TOOLCHAIN_H
