#ifndef NN_COMPILER_DEVICEQUERY_H
#define NN_COMPILER_DEVICEQUERY_H

#include "nn/Transforms/Passes.h"

namespace nn {

/// The bytes of an NNAPI `DeviceList`. `model`, which this simplifies, is null
/// or comes from the NNAPI importer.
mlir::FailureOr<std::string> queryDevices(const PartitionOptions &options,
                                          mlir::ModuleOp model,
                                          mlir::MLIRContext &context);

} // namespace nn

#endif // NN_COMPILER_DEVICEQUERY_H
