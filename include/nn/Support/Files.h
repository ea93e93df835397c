#ifndef NN_SUPPORT_FILES_H
#define NN_SUPPORT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace nn {

struct OutputFile {
  llvm::StringRef path;
  std::string bytes;
};

/// Notes a file that this process reads, so that no output may replace it.
void noteInput(llvm::StringRef path);
llvm::ArrayRef<std::string> getNotedInputs();

/// Refuses a folder, a noted input, and two paths to one place.
llvm::Error checkDestinations(llvm::ArrayRef<llvm::StringRef> paths);

/// Checks the destinations, and replaces them only once all are written whole:
/// from the last to the first.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files);

} // namespace nn

#endif // NN_SUPPORT_FILES_H
