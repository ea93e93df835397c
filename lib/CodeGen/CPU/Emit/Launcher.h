#ifndef NN_CODEGEN_CPU_EMIT_LAUNCHER_H
#define NN_CODEGEN_CPU_EMIT_LAUNCHER_H

#include "Workspaces.h"

#include <map>

namespace nn::cpu {

/// Instruction sets share the kernels that would be the same.
using Libraries = std::map<const Isa *, KernelLibrary>;

/// Emits the calls that run one function's kernels.
class Launcher {
public:
  /// It makes room for the kernels in `ops`.
  Launcher(RegionFunction &f, Libraries &libraries, int64_t workspaceBuffer,
           llvm::ArrayRef<mlir::Operation *> ops);

  /// Kernels that take turns start with the last of them.
  void launch(KernelOp kernel);

private:
  using Value = mlir::Value;

  KernelFunction getFunction(KernelOp kernel);
  Value getTask(mlir::func::FuncOp function);
  /// Gives where the kernel's arguments begin.
  Value passArguments(KernelOp kernel);
  void pass(Value value);
  Value isWorthSharing(KernelOp kernel, const Work &work);
  void start(KernelOp kernel, mlir::func::FuncOp task, Value own,
             const Work &work);

  RegionFunction &f;
  Emitter &b;
  Libraries &libraries;
  Value arguments;
  int64_t passed = 0;
  /// How often each recurrent product's weights have been read.
  llvm::DenseMap<Value, Value> reads;
  std::optional<Workspaces> workspaces;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_EMIT_LAUNCHER_H
