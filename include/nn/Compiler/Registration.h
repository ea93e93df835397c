#ifndef NN_COMPILER_REGISTRATION_H
#define NN_COMPILER_REGISTRATION_H

#include "llvm/ADT/SmallVector.h"

#include <memory>

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace nn {

class DeviceBackend;

/// Every device back end. A new one is added here.
llvm::SmallVector<std::unique_ptr<DeviceBackend>> createDeviceBackends();

/// The dialects that can appear between import and emission, with their
/// interfaces and the back ends.
void registerDialects(mlir::DialectRegistry &registry);
/// Every pass and named pipeline.
void registerPasses();
/// The importers and emitters, for nn-translate.
void registerTranslations();

} // namespace nn

#endif // NN_COMPILER_REGISTRATION_H
