#ifndef NN_IMPORT_COMMON_WEIGHTFILES_H
#define NN_IMPORT_COMMON_WEIGHTFILES_H

#include "mlir/IR/Location.h"
#include "llvm/Support/MemoryBuffer.h"

namespace nn {

/// Opens a file that a model names, or gives null after an error. A model is
/// someone else's text, so it may name only files in its folder. Links must
/// stay there too, except those by which Hugging Face's cache stores both.
std::unique_ptr<llvm::MemoryBuffer> openWeightFile(llvm::StringRef modelPath,
                                                   llvm::StringRef name,
                                                   mlir::Location location);

} // namespace nn

#endif // NN_IMPORT_COMMON_WEIGHTFILES_H
