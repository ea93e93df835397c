#ifndef NN_TARGET_OBJECT_TABLES_H
#define NN_TARGET_OBJECT_TABLES_H

#include "Weights.h"

#include "nn/Target/Emit.h"

namespace llvm {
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

struct WeightsPlace {
  /// Null unless they are separate.
  const WeightsOutput *file;
  /// Or else what `kWeightsSection` holds.
  llvm::StringRef linkedBytes;
};

/// Adds `<name>_model` and all that it points to, to the module with its code.
void addTables(Model &model, DriverLinkage drivers, const Weights &weights,
               WeightsPlace place, llvm::Module &module);

} // namespace nn

#endif // NN_TARGET_OBJECT_TABLES_H
