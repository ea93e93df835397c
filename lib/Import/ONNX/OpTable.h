// The table from an ONNX op to the function that builds it.
#ifndef NN_IMPORT_ONNX_OPTABLE_H
#define NN_IMPORT_ONNX_OPTABLE_H

#include "Node.h"

#include "Import/Common/OpTable.h"
#include "Import/ONNX/Reader/Versions.h"

namespace nn::onnx {

/// What a builder sees of float inputs. If the first of them was converted, the
/// float32 results are converted back to its type.
enum class Floats {
  /// float16 as float32, and float64 as it is.
  Wide,
  /// All as they are.
  Stored,
};

struct OpEntry {
  llvm::StringRef name;
  Arity arity;
  mlir::LogicalResult (*build)(Node &);
  Floats floats = Floats::Wide;
  /// For the manual.
  llvm::StringRef notes = "";
  /// Empty for ONNX's own.
  llvm::StringRef domain = "";
  /// Whether an input may be a sequence or an empty optional.
  bool takesSequences = false;
};

/// For an op of ONNX Runtime's own.
inline OpEntry microsoft(llvm::StringRef name, Arity arity,
                         mlir::LogicalResult (*build)(Node &),
                         llvm::StringRef notes = "") {
  return {.name = name,
          .arity = arity,
          .build = build,
          .notes = notes,
          .domain = kMicrosoft};
}

#define NN_OP_FAMILY(name) llvm::ArrayRef<OpEntry> get##name##Ops();
#include "Import/ONNX/Ops/Families.def"
#undef NN_OP_FAMILY

/// Null if there is none.
const OpEntry *findOp(llvm::StringRef domain, llvm::StringRef name);
/// Why an op that is not in the table is not, and the way out.
llvm::StringRef explainMissingOp(llvm::StringRef domain, llvm::StringRef name);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPTABLE_H
