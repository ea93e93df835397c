// TensorFlow's random numbers, which come from scrambling a counter.
#ifndef NN_BUILDERS_RANDOM_H
#define NN_BUILDERS_RANDOM_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// The first `count` uint32 words of Philox-4x32-10, from `counter` on. The
/// operands are uint64.
mlir::Value drawPhilox(GraphBuilder &b, mlir::Value key, mlir::Value counter,
                       mlir::Value stream, int64_t count);
/// The same for Threefry-2x32-20.
mlir::Value drawThreefry(GraphBuilder &b, mlir::Value key, mlir::Value counter,
                         int64_t count);

/// Numbers in [0, 1), from as many low bits as their fraction has.
mlir::Value toFractions(GraphBuilder &b, mlir::Value bits,
                        mlir::FloatType type);
/// `samples` classes for each row of `logits`, from two `words` each.
mlir::Value drawClasses(GraphBuilder &b, mlir::Value logits, mlir::Value words,
                        int64_t samples, mlir::Type element);

} // namespace nn

#endif // NN_BUILDERS_RANDOM_H
