// What the kernel generator knows of each instruction set.
#ifndef NN_CODEGEN_CPU_ISA_H
#define NN_CODEGEN_CPU_ISA_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/TargetParser/Triple.h"

namespace nn::cpu {

enum class Operand { U8, S8, I16, BF16, F16, F32, F64 };

/// What the factors of a product are, and what they allow.
struct Factors {
  Operand input, weight;
  /// The input may be rounded to the weights' type.
  bool mayRound = false;
  /// No two neighbouring products can overflow an i16, or it is known which
  /// can.
  bool hasSmallPairs = false;
  /// It is large enough for a matrix unit.
  bool fillsMatrices = false;
  /// A multiplier of `Form::Squares` does not suit its inputs.
  bool needsLanes = false;
  /// Enough pixels use the weights to repay unpacking them.
  bool reusesWeights = false;
};

/// An instruction that multiplies. Its sums have 32 bits, or are float64.
struct Multiplier {
  enum class Form {
    /// Each lane is one pixel by one channel.
    Lanes,
    /// Each four lanes are two pixels by two channels.
    Squares,
    /// A register of its own is 16 pixels by 16 channels.
    Matrices
  };

  Operand input, weight;
  /// How many products it adds to each sum, for each step that it takes.
  int64_t depth;
  /// LLVM's name for it. Empty for plain arithmetic.
  llvm::StringLiteral intrinsic = "";
  /// Whether it takes the sums to add to, as its first operand.
  bool accumulates = true;
  Form form = Form::Lanes;
  /// If it gives saturated i16 sums of pairs: the intrinsic that multiplies
  /// those by ones, and so adds them in pairs again.
  llvm::StringLiteral widening = "";
  /// If it works on one lane, with the sum as its last operand: the intrinsic
  /// that widens the even bytes of a lane.
  llvm::StringLiteral scalarUnpacking = "";
  /// It multiplies the weights' magnitudes by inputs that took their signs, so
  /// that no pair can saturate.
  bool movesSigns = false;
};

struct Isa {
  /// For LLVM, with those of its base.
  std::string getFeatures() const;
  /// The fastest that gives exact products, or rounds as `factors` allow.
  const Multiplier &chooseMultiplier(const Factors &factors) const;

  /// Whether its 8-bit tensors are best signed.
  bool takesSignedBytes() const {
    return llvm::is_contained(
        {llvm::Triple::aarch64, llvm::Triple::arm, llvm::Triple::thumb},
        architecture);
  }
  /// Whether a multiplier can take one lane of a register for all of them.
  bool multipliesByLane() const {
    return architecture == llvm::Triple::aarch64;
  }
  /// Memory is then scarcer than time, and there are no caches to fill.
  bool isForMicrocontrollers() const {
    return architecture == llvm::Triple::thumb;
  }
  unsigned getPointerBits() const {
    return llvm::Triple::getArchPointerBitWidth(architecture);
  }

  llvm::StringLiteral name;
  llvm::Triple::ArchType architecture;
  /// Code uses no others, so the runtime can check them all.
  llvm::StringLiteral features;
  /// The same as `nn_cpu_feature` bits, with those of its base.
  uint64_t runtimeFeatures;
  /// 32-bit elements in a vector.
  int64_t lanes;
  int64_t registers;
  bool hasFma;
  bool hasRounding;
  /// Of 32-bit and 64-bit elements.
  bool hasMaskedLoads;
  /// Between float16 and float32.
  bool hasHalfConversions;
  /// LLVM's intrinsic that picks bytes within each 16, or else gives zeros.
  /// Empty if that is of no use.
  llvm::StringLiteral byteShuffle = "";
  /// Fastest first. Plain floats need no entry.
  llvm::ArrayRef<Multiplier> multipliers;
  /// The instruction set to which it only adds multipliers, if there is one.
  const Isa *base = nullptr;
  /// More features for LLVM, which only steer its choices.
  llvm::StringLiteral tuning = "";
  /// The runtime cannot tell whether the CPU has it, so only `--cpu` chooses
  /// it.
  bool isOnRequest = false;
};

/// Fastest first.
llvm::ArrayRef<const Isa *> getAllIsas();
const Isa *findIsa(llvm::StringRef name);
/// All of the target's if `cpu` is empty, or else the best that it has, with a
/// second if the system may refuse the first. Empty if either is unknown.
llvm::SmallVector<const Isa *> findIsasFor(const llvm::Triple &triple,
                                           llvm::StringRef cpu);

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
