#ifndef NN_TRANSFORMS_PARTITION_PLANS_H
#define NN_TRANSFORMS_PARTITION_PLANS_H

#include "Placement.h"

namespace nn {

using Placer = llvm::function_ref<mlir::FailureOr<Placement>(const Legality &)>;

/// At most `most` different plans for an entry, best first: for all devices,
/// and then for fewer and fewer. The last of several does without all that it
/// can. The first is the entry itself, and the others are copies after it.
mlir::FailureOr<std::vector<PlacedGraph>>
makePlans(mlir::func::FuncOp entry, const Legality &legality,
          const Machine &machine, unsigned most, Placer place);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_PLANS_H
