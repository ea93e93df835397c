#ifndef NN_CODEGEN_COMMON_MESSAGE_H
#define NN_CODEGEN_COMMON_MESSAGE_H

#include "nn/Dialect/Shape/Dim.h"
#include "nn/Support/Diagnostics.h"

namespace nn {

/// The text of a run's error, in the form that `nn.require` has.
struct Message {
  /// Begins by naming the node.
  explicit Message(mlir::Location loc) {
    if (std::string node = describeNode(loc); !node.empty())
      *this << node << ": ";
  }

  Message &operator<<(llvm::StringRef piece) {
    for (char c : toOneLine(piece.str()))
      text.append(c == '%' ? 2 : 1, c);
    return *this;
  }
  Message &operator<<(Dim value) {
    text += value.isStatic() ? value.str() : "%d";
    if (!value.isStatic())
      details.push_back(value);
    return *this;
  }
  Message &operator<<(const Dims &shape) {
    *this << "[";
    llvm::interleave(
        shape, [&](Dim size) { *this << size; }, [&] { *this << ", "; });
    return *this << "]";
  }

  std::string text;
  Dims details;
};

} // namespace nn

#endif // NN_CODEGEN_COMMON_MESSAGE_H
