#ifndef NN_TARGET_OBJECT_TABLES_H
#define NN_TARGET_OBJECT_TABLES_H

#include "Model.h"

#include "nn/Target/Emit.h"

namespace llvm {
class Error;
class Module;
} // namespace llvm

namespace nn {

/// How the model will find its built-in drivers.
enum class DriverLinkage {
  /// It refers to them, so that the linker takes them from the runtime.
  BySymbol,
  /// The runtime that loads it has them all.
  ByName
};

/// Adds `<name>_model` and all that it points to, to the module with its code.
/// `file` may be null.
llvm::Error addTables(Model &model, DriverLinkage drivers, WeightsFile *file,
                      llvm::Module &module);

} // namespace nn

#endif // NN_TARGET_OBJECT_TABLES_H
