#ifndef NN_SUPPORT_FILES_H
#define NN_SUPPORT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir {
class DialectRegistry;
class MLIRContext;
} // namespace mlir

namespace nn {

struct OutputFile {
  llvm::StringRef path;
  std::string bytes;
  /// It follows `bytes`, to which it is too large to copy.
  std::string tail = "";
};

/// The files that a tool has read, which none of its outputs may replace.
class InputFiles {
public:
  void add(llvm::StringRef path);
  llvm::ArrayRef<std::string> getPaths() const { return paths; }

  /// Makes `noteInput` add to this, which must outlive the contexts.
  void track(mlir::DialectRegistry &registry);

private:
  std::vector<std::string> paths;
};

/// For a file that an importer or a pass reads on its own.
void noteInput(mlir::MLIRContext *context, llvm::StringRef path);

/// Takes a mapped file's pages out of the process's memory. They come back when
/// read.
void releasePages(const llvm::MemoryBuffer &file);

/// Refuses a folder, an input, and two paths to one place.
llvm::Error checkDestinations(llvm::ArrayRef<llvm::StringRef> paths,
                              const InputFiles &inputs);

/// Checks the destinations, and replaces them only once all are written whole:
/// from the last to the first.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files,
                       const InputFiles &inputs);

} // namespace nn

#endif // NN_SUPPORT_FILES_H
