// Finds an entry's ports by the names that options give.

#ifndef NN_TRANSFORMS_SIMPLIFY_PORTS_H
#define NN_TRANSFORMS_SIMPLIFY_PORTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Support/Wildcard.h"

namespace nn {

/// What `*` stands for in the port's name, or else in its name in the
/// signature.
inline std::optional<llvm::StringRef> matchPort(llvm::StringRef pattern,
                                                mlir::DictionaryAttr port) {
  for (llvm::StringRef key : {kNameAttr, kSignatureNameAttr})
    if (auto name = port ? port.getAs<mlir::StringAttr>(key) : nullptr)
      if (std::optional<llvm::StringRef> text = matchWildcard(pattern, name))
        return text;
  return std::nullopt;
}

/// After a change to its block's arguments or to what it returns.
inline void updateType(mlir::func::FuncOp entry) {
  entry.setFunctionType(mlir::FunctionType::get(
      entry.getContext(), entry.front().getArgumentTypes(),
      entry.front().back().getOperandTypes()));
}

} // namespace nn

#endif // NN_TRANSFORMS_SIMPLIFY_PORTS_H
