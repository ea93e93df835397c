#ifndef NN_CODEGEN_CPU_EMIT_FRAME_H
#define NN_CODEGEN_CPU_EMIT_FRAME_H

#include "RegionFunction.h"

namespace nn::cpu {

/// Those that a function for these ops must know.
Symbols getNeededSymbols(llvm::ArrayRef<mlir::Operation *> ops);

/// The memory through which the parts of a long region hand on symbols, and the
/// addresses that only a run can tell.
class Frame {
public:
  /// Makes the frame the function's last argument, and loads what `ops` need.
  void restore(RegionFunction &f, llvm::ArrayRef<mlir::Operation *> ops,
               const Symbols &needed);
  /// Stores what `ops` have defined.
  void save(RegionFunction &f, llvm::ArrayRef<mlir::Operation *> ops);
  /// In values of 8 bytes.
  int64_t size() const { return symbols.size() + addresses.size(); }

private:
  llvm::MapVector<const Atom *, int64_t> symbols;
  llvm::DenseMap<mlir::Value, int64_t> addresses;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_EMIT_FRAME_H
