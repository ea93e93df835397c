// Moves of blocks of pixels, which must divide what they are cut from. Images
// are NHWC.

#ifndef NN_BUILDERS_BLOCKS_H
#define NN_BUILDERS_BLOCKS_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

mlir::Value moveDepthToSpace(GraphBuilder &b, mlir::Value image, int64_t block);
mlir::Value moveSpaceToDepth(GraphBuilder &b, mlir::Value image, int64_t block);

/// `block` has a size for each of the axes that follow the batch, or for fewer.
mlir::Value moveSpaceToBatch(GraphBuilder &b, mlir::Value input,
                             llvm::ArrayRef<int64_t> block);
mlir::Value moveBatchToSpace(GraphBuilder &b, mlir::Value input,
                             llvm::ArrayRef<int64_t> block);

} // namespace nn

#endif // NN_BUILDERS_BLOCKS_H
