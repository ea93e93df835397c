// What the kernel generator knows of each instruction set.
#ifndef NN_CODEGEN_CPU_ISA_H
#define NN_CODEGEN_CPU_ISA_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/TargetParser/Triple.h"

namespace nn::cpu {

struct Isa {
  llvm::StringLiteral name;
  llvm::Triple::ArchType architecture;
  /// For LLVM. Code uses no others, so the runtime can check them all.
  llvm::StringLiteral features;
  /// The same, as `nn_cpu_feature` bits.
  uint64_t runtimeFeatures;
  /// 32-bit elements in a vector.
  int64_t lanes;
  int64_t registers;
  bool hasFma;
  bool hasRounding;
  /// Of 32-bit and 64-bit elements.
  bool hasMaskedLoads;
  /// LLVM's intrinsic that multiplies i16 lanes and adds each pair into an i32,
  /// exactly. Empty if there is none.
  llvm::StringLiteral dotProduct;
  /// Whether that intrinsic also takes the sum to add to, as its first operand.
  bool accumulatesDotProduct = false;
  /// The instruction set that it differs from only in integer products, if
  /// there is one.
  llvm::StringLiteral base = "";
  /// More features for LLVM, which only steer its choices.
  llvm::StringLiteral tuning = "";
};

/// Fastest first.
llvm::ArrayRef<Isa> getAllIsas();
const Isa *findIsa(llvm::StringRef name);

// On the module that `nn-cpu-select-isas` makes.
inline constexpr llvm::StringLiteral kIsasAttr = "nncpu.isas";
inline constexpr llvm::StringLiteral kTripleAttr = "nncpu.triple";
inline constexpr llvm::StringLiteral kTuneAttr = "nncpu.tune";
/// On a generated function.
inline constexpr llvm::StringLiteral kIsaAttr = "nncpu.isa";

/// Those that `module` is for, fastest first. Emits an error if it has none.
mlir::FailureOr<llvm::SmallVector<const Isa *>> getIsas(mlir::ModuleOp module);
/// That of a generated function, or null for any other op.
const Isa *getIsa(mlir::Operation *function);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_ISA_H
