// Makes and reads the weights of `nn.block_constant`.

#ifndef NN_DIALECT_UTILS_BLOCKWEIGHTS_H
#define NN_DIALECT_UTILS_BLOCKWEIGHTS_H

#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// Whether the op can hold blocks of that size.
inline bool isPackableBlock(int64_t size) { return size > 0 && size % 16 == 0; }

/// `scales * (integers - zeroPoints)`, for a matrix of bytes whose blocks lie
/// along `axis`. The zero points may be null. Null unless all are constants
/// that the op can hold.
mlir::Value packBlocks(GraphBuilder &b, mlir::Value integers,
                       mlir::Value scales, mlir::Value zeroPoints, int64_t axis,
                       int64_t blockSize);

/// Its elements, as float32.
mlir::ElementsAttr unpackBlocks(BlockConstantOp op);

/// Reads one element of `bits` from bytes that hold them low bits first.
inline unsigned readCode(const char *bytes, int64_t index, int64_t bits) {
  return static_cast<uint8_t>(bytes[index * bits >> 3]) >> (index * bits & 7) &
         ((1U << bits) - 1);
}

} // namespace nn

#endif // NN_DIALECT_UTILS_BLOCKWEIGHTS_H
