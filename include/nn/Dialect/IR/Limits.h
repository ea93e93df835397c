#ifndef NN_DIALECT_IR_LIMITS_H
#define NN_DIALECT_IR_LIMITS_H

#include "nn/Dialect/IR/Tensors.h"

namespace nn {

/// What isWithinLimits checks, for a message.
inline std::string describeTensorLimits() {
  return "the limits of " + std::to_string(kMaxRank) + " axes, " +
         std::to_string(kMaxDimension) + " elements on an axis and " +
         std::to_string(kMaxElements) + " in all";
}

} // namespace nn

#endif // NN_DIALECT_IR_LIMITS_H
