// A model's functions, which share its weights and state.

#ifndef NN_DIALECT_IR_ENTRIES_H
#define NN_DIALECT_IR_ENTRIES_H

#include "mlir/IR/BuiltinOps.h"
#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// On a function, or its schedule: the name that users know it by.
inline constexpr llvm::StringLiteral kEntryAttr = "nn.entry";

/// The `Op` named `kModelFunction`, and then the others that have `kEntryAttr`.
/// Empty without the first.
template <typename Op>
llvm::SmallVector<Op> findEntries(mlir::ModuleOp module) {
  auto first = module.lookupSymbol<Op>(kModelFunction);
  if (!first)
    return {};
  llvm::SmallVector<Op> entries{first};
  for (Op other : module.getOps<Op>())
    if (other != first &&
        other->template hasAttrOfType<mlir::StringAttr>(kEntryAttr))
      entries.push_back(other);
  return entries;
}

inline llvm::StringRef getEntryName(mlir::Operation *entry) {
  auto name = entry->getAttrOfType<mlir::StringAttr>(kEntryAttr);
  return name ? name.getValue() : llvm::StringRef(kModelFunction);
}

} // namespace nn

#endif // NN_DIALECT_IR_ENTRIES_H
