#ifndef NN_CODEGEN_CPU_KERNELS_KERNELLIBRARY_H
#define NN_CODEGEN_CPU_KERNELS_KERNELLIBRARY_H

#include "Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nn::cpu {

/// An `nn_task`. Its arguments are the addresses of the kernel's inputs and of
/// its result, the values of `getUsedSymbols`, and any `Kernel::stripStart`.
struct KernelFunction {
  mlir::func::FuncOp function;
  Work work;
};

/// The kernels of one instruction set, each emitted when it is first needed.
class KernelLibrary {
public:
  KernelLibrary(Globals &globals, const Isa &isa)
      : globals(globals), isa(isa) {}

  KernelFunction get(KernelOp op);
  /// Runs a kernel, and tells a profiler. It takes the context, the task, its
  /// arguments, its items, whether to share them, and the profile's three
  /// fields.
  mlir::func::FuncOp getLauncher();

  Globals &globals;
  const Isa &isa;
  /// That of the base instruction set, if the object has one. It has all other
  /// kernels.
  KernelLibrary *base = nullptr;

private:
  KernelFunction emit(KernelOp op);

  /// Copies of kernels, whose symbols are numbered in the order of their use.
  /// The work of `functions` is in those symbols too.
  std::vector<mlir::OwningOpRef<mlir::Operation *>> keys;
  llvm::DenseMap<mlir::Operation *, KernelFunction, KernelBodyInfo> functions;
  mlir::func::FuncOp launcher;
};

/// Adds a function for the emitter's instruction set, and moves into it.
mlir::func::FuncOp startFunction(Emitter &b, const llvm::Twine &name,
                                 mlir::TypeRange arguments,
                                 mlir::TypeRange results);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_KERNELLIBRARY_H
