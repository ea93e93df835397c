#ifndef NN_CODEGEN_COMMON_REGIONS_H
#define NN_CODEGEN_COMMON_REGIONS_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// What a region pass works on: `root` itself, or the regions in it.
inline llvm::SmallVector<RegionOp, 1> getRegionsOf(mlir::Operation *root) {
  if (auto region = llvm::dyn_cast<RegionOp>(root))
    return {region};
  llvm::SmallVector<RegionOp, 1> regions;
  for (mlir::Region &body : root->getRegions())
    llvm::append_range(regions, body.getOps<RegionOp>());
  return regions;
}

} // namespace nn

#endif // NN_CODEGEN_COMMON_REGIONS_H
