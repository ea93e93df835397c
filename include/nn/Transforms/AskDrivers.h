// Asks drivers which of a model's ops they take.

#ifndef NN_TRANSFORMS_ASKDRIVERS_H
#define NN_TRANSFORMS_ASKDRIVERS_H

#include "nn/Devices/DeviceFile.h"

namespace nn {

/// Sets the `driverRefusals` of each device that has one of `drivers`, which
/// are NAME=FILE. Each driver runs in another process. If it gives no answer,
/// a warning says why, and only the device's rules count.
mlir::LogicalResult askDrivers(llvm::ArrayRef<std::string> drivers,
                               llvm::MutableArrayRef<Device> devices,
                               mlir::ModuleOp model);

} // namespace nn

#endif // NN_TRANSFORMS_ASKDRIVERS_H
