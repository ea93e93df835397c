#ifndef NN_IMPORT_IMPORTOPTIONS_H
#define NN_IMPORT_IMPORTOPTIONS_H

#include "nn/Dialect/Tensors.h"
#include "llvm/Support/Error.h"

#include <map>

namespace nn {

struct ImportOptions {
  /// Shapes that replace the stored ones, by the input's name.
  std::map<std::string, Shape> inputShapes;

  /// Adds the value of an `--input-shape` option, such as "image=1x8x8x3".
  llvm::Error addInputShape(llvm::StringRef text);
};

/// The shape as `--input-shape` takes it: "?x8x8x3".
std::string formatInputShape(llvm::ArrayRef<int64_t> shape);

} // namespace nn

#endif // NN_IMPORT_IMPORTOPTIONS_H
