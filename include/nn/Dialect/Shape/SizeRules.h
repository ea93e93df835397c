#ifndef NN_DIALECT_SHAPE_SIZERULES_H
#define NN_DIALECT_SHAPE_SIZERULES_H

#include "nn/Dialect/Shape/Dim.h"

namespace nn {

/// What an op needs of its operands' sizes. Each method fails where that can
/// never hold, and keeps what a run must check.
class SizeRules {
public:
  bool equal(Dim a, Dim b);
  bool equal(const Dims &a, const Dims &b);
  bool atMost(Dim a, Dim b);
  /// Whether an axis of size `from` can be repeated to size `to`.
  bool broadcastsTo(Dim from, Dim to);
  std::optional<Dims> broadcast(const Dims &a, const Dims &b);

  /// A run must find that none of these is negative.
  Dims pending;
};

} // namespace nn

#endif // NN_DIALECT_SHAPE_SIZERULES_H
