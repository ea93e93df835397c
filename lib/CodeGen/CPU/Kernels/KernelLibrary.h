#ifndef NN_CODEGEN_CPU_KERNELS_KERNELLIBRARY_H
#define NN_CODEGEN_CPU_KERNELS_KERNELLIBRARY_H

#include "Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nn::cpu {

/// An `nn_task`. Its arguments are the addresses of the kernel's inputs and of
/// its result, and the values of `getUsedSymbols`. If it needs a workspace,
/// there follow the address of all threads', the distance between them, and the
/// launch's number. Each workspace begins with the number of the last launch
/// that used it.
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
  /// An `nn_task` in which kernels take turns. Its arguments are the items of a
  /// turn, the number of kernels, and each one's task and arguments.
  mlir::func::FuncOp getAlternator();

  Globals &globals;
  const Isa &isa;

private:
  KernelFunction emit(KernelOp op);

  /// Copies of kernels, whose symbols are numbered in the order of their use.
  /// The work of `functions` is in those symbols too.
  std::vector<mlir::OwningOpRef<mlir::Operation *>> keys;
  /// Kernels with equal bodies still differ in how they take their items.
  enum Kind { Plain, Rows, Recurrent, kKinds };
  std::array<llvm::DenseMap<mlir::Operation *, KernelFunction, KernelBodyInfo>,
             kKinds>
      functions;
  mlir::func::FuncOp launcher, alternator;
};

/// Adds a function for the emitter's instruction set, and moves into it.
mlir::func::FuncOp startFunction(Emitter &b, const llvm::Twine &name,
                                 mlir::TypeRange arguments,
                                 mlir::TypeRange results);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_KERNELLIBRARY_H
