// Shapes for ops whose axes are inputs. With static axes, all of this folds to
// the plain sizes and adds no op.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_RUNTIMEAXES_H
#define NN_IMPORT_ONNX_OPS_UTILS_RUNTIMEAXES_H

#include "Import/ONNX/Node.h"

namespace nn::onnx {

/// A symbol for a size, so that what is built on it stays short.
Dim nameSize(GraphBuilder &b, Dim size);
/// The one element of an int32 or int64 tensor, which is not negative.
Dim bindSize(GraphBuilder &b, mlir::Value tensor);
/// `value`, which a run checks not to be negative.
Dim requireSize(GraphBuilder &b, Dim value, const llvm::Twine &subject);

/// The integers of an input, or of the attribute that older opsets have in its
/// place. Empty if the node has neither.
mlir::FailureOr<Dims> readListOrAttribute(Node &node, size_t index,
                                          llvm::StringRef name);

// In these, `axes` come from `resolveRunTimeAxes`.

/// `defaults`, with `values[i]` at `axes[i]`.
Dims spreadOverAxes(GraphBuilder &b, const Dims &axes, const Dims &values,
                    const Dims &defaults);
/// For each of `rank` axes, 1 if it is among `axes`, or else 0.
Dims flagAxes(GraphBuilder &b, const Dims &axes, int64_t rank);
/// `size` where `flag` is 1, and 1 where it is 0.
Dim sizeIf(GraphBuilder &b, Dim flag, Dim size);
Dims withoutAxes(GraphBuilder &b, const Dims &shape, const Dims &axes);
/// With a size of 1 at each of `axes`, which count in the result.
Dims withUnitAxes(GraphBuilder &b, const Dims &shape, const Dims &axes);
/// The elements before `axis`, on it, and after it.
Dims splitAround(GraphBuilder &b, const Dims &shape, Dim axis);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_RUNTIMEAXES_H
