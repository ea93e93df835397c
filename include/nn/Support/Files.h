#ifndef NN_SUPPORT_FILES_H
#define NN_SUPPORT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace nn {

struct OutputFile {
  llvm::StringRef path;
  std::string bytes;
};

/// Replaces the files only once all are written whole.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files);

} // namespace nn

#endif // NN_SUPPORT_FILES_H
