#ifndef NN_IMPORT_IMPORTOPTIONS_H
#define NN_IMPORT_IMPORTOPTIONS_H

#include "nn/Dialect/Tensors.h"
#include "llvm/Support/Error.h"

#include <map>

namespace nn {

struct ImportOptions {
  /// Shapes that replace the stored ones, by the input's name or its
  /// name in the signature.
  std::map<std::string, Shape> inputShapes;
  /// The key of the signature to import, or empty for the model's first.
  std::string signature;
  /// Optional. A failed import calls it with the location and name of each node
  /// that is, or would be, an `nn.custom`, so that one run lists those that no
  /// device claims with the other bad nodes.
  std::function<void(llvm::ArrayRef<std::pair<mlir::Location, std::string>>)>
      reviewCustomOps;

  /// Adds the value of an `--input-shape` option, such as "image=1x8x8x3".
  llvm::Error addInputShape(llvm::StringRef text);
};

/// The shape as `--input-shape` takes it: "?x8x8x3".
std::string formatInputShape(llvm::ArrayRef<int64_t> shape);

} // namespace nn

#endif // NN_IMPORT_IMPORTOPTIONS_H
