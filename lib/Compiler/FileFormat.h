#ifndef NN_COMPILER_FILEFORMAT_H
#define NN_COMPILER_FILEFORMAT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace nn {

enum class FileFormat { TFLite, ONNX, NNAPI, MLIR, PyTorch };

/// By the content, and by the name where that says nothing. The error says what
/// to do with a file that is often taken for a model.
llvm::Expected<FileFormat> identify(llvm::MemoryBufferRef file);

/// Such as "m.so" and "libm.so.1.2".
bool namesSharedLibrary(llvm::StringRef path);

} // namespace nn

#endif // NN_COMPILER_FILEFORMAT_H
