// The table from a TFLite operator to the function that builds it.
#ifndef NN_LIB_IMPORT_TFLITE_OPTABLE_H
#define NN_LIB_IMPORT_TFLITE_OPTABLE_H

#include "Node.h"

namespace nn::tflite {

struct Arity {
  static constexpr int64_t kAny = std::numeric_limits<int32_t>::max();

  int64_t requiredInputs;
  /// If this is kAny, none of the inputs may be left out.
  int64_t maxInputs = requiredInputs;
  /// If this is kAny, the builder compares the count with its options.
  int64_t results = 1;
};

/// What an op's builder can cope with.
enum class Takes { AnyShapes, StaticShapes, Resources };

struct OpEntry {
  /// A BuiltinOperator's name, or a custom code.
  llvm::StringRef name;
  Arity arity;
  mlir::LogicalResult (*build)(Node &);
  /// For the manual.
  llvm::StringRef notes = "";
  Takes takes = Takes::AnyShapes;
};

// One family for each file.
llvm::ArrayRef<OpEntry> getBlockOps();
llvm::ArrayRef<OpEntry> getBranchOps();
llvm::ArrayRef<OpEntry> getContractionOps();
llvm::ArrayRef<OpEntry> getConstructionOps();
llvm::ArrayRef<OpEntry> getConversionOps();
llvm::ArrayRef<OpEntry> getDetectionOps();
llvm::ArrayRef<OpEntry> getGatherOps();
llvm::ArrayRef<OpEntry> getLogicOps();
llvm::ArrayRef<OpEntry> getLoopOps();
llvm::ArrayRef<OpEntry> getScatterOps();
llvm::ArrayRef<OpEntry> getStableHloOps();
llvm::ArrayRef<OpEntry> getUnpoolingOps();
llvm::ArrayRef<OpEntry> getVolumeOps();
llvm::ArrayRef<OpEntry> getElementwiseOps();
llvm::ArrayRef<OpEntry> getImageOps();
llvm::ArrayRef<OpEntry> getLstmOps();
llvm::ArrayRef<OpEntry> getQuantizationOps();
llvm::ArrayRef<OpEntry> getRandomOps();
llvm::ArrayRef<OpEntry> getReductionOps();
llvm::ArrayRef<OpEntry> getRnnOps();
llvm::ArrayRef<OpEntry> getShapeOps();
llvm::ArrayRef<OpEntry> getSliceOps();
llvm::ArrayRef<OpEntry> getStateOps();
/// Builds an `nn.custom`.
const OpEntry &getUnknownOp();

BuiltinOperator getBuiltin(const OperatorCode &code);
std::string getOpName(const OperatorCode &code);
/// Why an op on strings is refused, and the way out.
inline constexpr llvm::StringLiteral kAboutStrings =
    "a compiled model has no strings; prepare the text in your program, and "
    "export the model from the layer that takes token ids";
/// Returns null after an error that says why the operator is not supported.
const OpEntry *findOp(const OperatorCode &code, mlir::Location node);

} // namespace nn::tflite

#endif // NN_LIB_IMPORT_TFLITE_OPTABLE_H
