// The sizes for which a device file's rule holds.

#ifndef NN_DEVICES_SHAPEBOUNDS_H
#define NN_DEVICES_SHAPEBOUNDS_H

#include "nn/Dialect/IR/Tensors.h"

#include <array>

namespace nn {

class JsonNode;

/// The values that one size may have.
struct Bound {
  /// A dynamic size must keep to it in every run.
  bool admits(Dim size) const;

  /// Any if empty.
  std::vector<int64_t> values;
  int64_t min = 0, max = INT64_MAX, multiple = 1;
};

/// A bound for each axis, or nothing for any shape of any rank.
using ShapePattern = std::optional<std::vector<Bound>>;

struct ShapeBounds {
  /// From the `shapes` of a rule for the op of this name, which may be "*".
  static ShapeBounds read(const JsonNode &node, llvm::StringRef opName);

  /// What of the op is out of bounds, as in "a filter of [7, 7]", or empty.
  std::string findExcess(mlir::Operation *op) const;

  /// Of a convolution's filter or a pool's window: its height and width.
  ShapePattern filter;
  Bound groups;
  /// The highest among the op's inputs and results.
  Bound rank;
  /// Of each of those.
  Bound elements;
  std::vector<ShapePattern> inputs;
  ShapePattern output;
};

} // namespace nn

#endif // NN_DEVICES_SHAPEBOUNDS_H
