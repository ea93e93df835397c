#ifndef NN_SUPPORT_NOTES_H
#define NN_SUPPORT_NOTES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/JSON.h"

namespace nn {

/// Passes tell `--report` what they decided in this attribute, as JSON text.
/// They do so only if the outermost module has it.
inline constexpr llvm::StringLiteral kNotesAttr = "nn.notes";

bool wantsNotes(mlir::Operation *op);
void setNotes(mlir::Operation *op, const llvm::json::Value &notes);
/// Null if it has none.
llvm::json::Value takeNotes(mlir::Operation *op);

/// The name of the op's source node, in UTF-8. Empty if it has none.
std::string getNodeName(mlir::Operation *op);

} // namespace nn

#endif // NN_SUPPORT_NOTES_H
