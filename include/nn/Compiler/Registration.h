#ifndef NN_COMPILER_REGISTRATION_H
#define NN_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace nn {

/// The dialects that can appear between import and emission.
void registerDialects(mlir::DialectRegistry &registry);
/// Every pass and named pipeline.
void registerPasses();
/// The importers and emitters, for nn-translate.
void registerTranslations();

} // namespace nn

#endif // NN_COMPILER_REGISTRATION_H
