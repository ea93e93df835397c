#ifndef NN_IMPORT_TFLITE_READER_QUANTIZEDTYPES_H
#define NN_IMPORT_TFLITE_READER_QUANTIZEDTYPES_H

#include "ModelFile.h"

namespace nn::tflite {

/// The tensor's element type with its quantisation, or `plain` if it has none.
///
/// Integers of 32 bits and more stay plain. They are indices, or biases, whose
/// scale follows from their op. So do activations with a scale for each
/// channel, which each node converts by arithmetic.
mlir::FailureOr<mlir::Type>
readQuantizedType(const Tensor &tensor, mlir::Type plain, bool isConstant,
                  llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

/// A scale that a quantised type can hold: converters write 0 for a channel of
/// zeros, and a product of scales can underflow.
double toValidScale(double scale);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_QUANTIZEDTYPES_H
