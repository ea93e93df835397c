#ifndef NN_IMPORT_ONNX_INPUTS_H
#define NN_IMPORT_ONNX_INPUTS_H

#include "Scope.h"

#include "nn/Import/Common/ImportOptions.h"

namespace nn::onnx {

/// Gives what stands for each of the main graph's inputs: a new argument of the
/// builder's block, located at its name, or a constant from the options. It is
/// null for one that has an initialiser.
mlir::FailureOr<Operands> buildInputs(GraphBuilder &b,
                                      const proto::Graph &graph,
                                      const ImportOptions &options);

/// Fails unless the C API can pass a tensor of the port's declared type. `kind`
/// is "input" or "output".
mlir::LogicalResult checkPortType(const proto::Port &port, llvm::StringRef kind,
                                  mlir::Location location);

/// The name by which --input-shape fixes an axis with those of other inputs, or
/// else nothing. Exporters also write names that only mean "any size".
llvm::StringRef getSharedName(const proto::TensorShape &shape, size_t axis);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_INPUTS_H
