// Rewrites of the parsed file that leave each graph a sorted list of plain ops.
#ifndef NN_IMPORT_ONNX_READER_NORMALIZE_H
#define NN_IMPORT_ONNX_READER_NORMALIZE_H

#include "mlir/IR/Location.h"
#include "nn/Import/ONNX/Schema.pb.h"

namespace nn::onnx {

/// Replaces each call of a local function by its body. Gives every node a name
/// and its opset, and ONNX's own domain the empty name.
mlir::LogicalResult inlineFunctions(proto::Model &model,
                                    mlir::MLIRContext *context);

/// Drops the nodes that no output needs, and puts each of the others after
/// those that it reads. Gives how many are left, with those in subgraphs.
mlir::FailureOr<int64_t> sortNodes(proto::Graph &graph,
                                   mlir::MLIRContext *context);

inline mlir::Location locate(const proto::Node &node,
                             mlir::MLIRContext *context) {
  return mlir::NameLoc::get(mlir::StringAttr::get(context, node.name()));
}

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_READER_NORMALIZE_H
