// The table from a TFLite operator to the function that builds it.
#ifndef NN_IMPORT_TFLITE_OPTABLE_H
#define NN_IMPORT_TFLITE_OPTABLE_H

#include "Node.h"

#include "Import/Common/OpTable.h"

namespace nn::tflite {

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

#define NN_OP_FAMILY(family) llvm::ArrayRef<OpEntry> get##family##Ops();
#include "Import/TFLite/Ops/Families.def"
#undef NN_OP_FAMILY

/// Builds an `nn.custom`.
const OpEntry &getCustomOp();

/// Why an op on strings is refused, and the way out.
inline constexpr llvm::StringLiteral kAboutStrings =
    "a compiled model has no strings; prepare the text in your program, and "
    "export the model from the layer that takes token ids";
/// Returns null after an error that says why the operator is not supported.
const OpEntry *findOp(const OperatorCode &code, mlir::Location node);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_OPTABLE_H
