#ifndef NN_IMPORT_TFLITE_READER_SPARSE_H
#define NN_IMPORT_TFLITE_READER_SPARSE_H

#include "ModelFile.h"

namespace nn::tflite {

/// Where each value that a sparse tensor stores lies among its dense elements.
/// The tensor's shape is within the dialect's limits.
mlir::FailureOr<std::vector<int64_t>>
locateSparseValues(const Tensor &tensor,
                   llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_SPARSE_H
