// How much of ONNX the importer knows. What is newer may mean anything.
#ifndef NN_IMPORT_ONNX_READER_VERSIONS_H
#define NN_IMPORT_ONNX_READER_VERSIONS_H

#include "mlir/IR/Location.h"

namespace nn::onnx {

namespace proto {
class Model;
class Node;
} // namespace proto

inline constexpr llvm::StringLiteral kClassical = "ai.onnx.ml";
inline constexpr llvm::StringLiteral kPreview = "ai.onnx.preview";
inline constexpr llvm::StringLiteral kMicrosoft = "com.microsoft";

/// Refuses a newer IR version, and a field that Schema.proto does not have.
mlir::LogicalResult checkFormat(const proto::Model &model,
                                mlir::Location location);

/// Refuses a node of a newer opset. A model may import one that it does not
/// use, as all do that ONNX Runtime has saved.
mlir::LogicalResult checkOpset(const proto::Node &node,
                               mlir::Location location);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_READER_VERSIONS_H
