#ifndef NN_IMPORT_COMMON_IMPORTOPTIONS_H
#define NN_IMPORT_COMMON_IMPORTOPTIONS_H

#include "nn/Dialect/IR/Tensors.h"
#include "nn/Formats/KeptTensors.h"
#include "llvm/Support/Error.h"

#include "llvm/ADT/StringSet.h"
#include <map>

namespace nn {

class GraphBuilder;

struct ImportOptions {
  /// Shapes that replace the stored ones, by the input's name or its
  /// name in the signature.
  std::map<std::string, Shape> inputShapes;
  /// The elements, as text, of the inputs that become constants.
  std::map<std::string, std::vector<std::string>> inputValues;
  /// The key of the signature to import, or empty for the model's first.
  std::string signature;
  /// The patterns of the inputs that will become states.
  std::vector<std::string> states;
  /// Set if the model is one of several entries. The names above may then be
  /// another's, and this gets those that are its own.
  llvm::StringSet<> *usedNames = nullptr;
  /// Other signatures of the file will share its variables.
  bool sharesVariables = false;
  KeptTensors kept = KeptTensors::None;
  /// Optional. It drops the pages of the file that have been read, which would
  /// otherwise count as memory beside their copies.
  std::function<void()> releaseFile;
  /// Optional. A failed import calls it with the location and name of each node
  /// that is, or would be, an `nn.custom`, so that one run lists those that no
  /// device claims with the other bad nodes.
  std::function<void(llvm::ArrayRef<std::pair<mlir::Location, std::string>>)>
      reviewCustomOps;

  /// Adds the value of an `--input-shape` option, such as "image=1x8x8x3".
  llvm::Error addInputShape(llvm::StringRef text);
  /// Adds the value of an `--input-value` option, such as "size=480,640".
  llvm::Error addInputValue(llvm::StringRef text);
  /// Adds all of both.
  llvm::Error addInputs(llvm::ArrayRef<std::string> shapes,
                        llvm::ArrayRef<std::string> values);

  /// Whether `name`, which `option` gives, is one of the model's `inputs`. It
  /// fails after an error if it has to be.
  mlir::FailureOr<bool> findName(mlir::Location location,
                                 llvm::StringRef option, llvm::StringRef name,
                                 llvm::ArrayRef<llvm::StringRef> inputs) const;

  /// The constant for one of `inputValues`, of a plain element type. A single
  /// element fills the shape, which may be dynamic or missing.
  mlir::FailureOr<mlir::Value>
  buildInputValue(GraphBuilder &b, const std::string &name, mlir::Type element,
                  const std::optional<Shape> &declared) const;
};

/// The shape as `--input-shape` takes it: "?x8x8x3".
std::string formatInputShape(llvm::ArrayRef<int64_t> shape);

/// Reports that `option` names none of the model's `inputs`.
mlir::LogicalResult reportUnknownInput(mlir::Location location,
                                       llvm::StringRef option,
                                       llvm::StringRef name,
                                       llvm::ArrayRef<llvm::StringRef> inputs);

/// Fails unless what `--input-shape` gives has the rank that the model stores.
mlir::LogicalResult checkInputRank(mlir::Location location,
                                   llvm::StringRef name,
                                   llvm::ArrayRef<int64_t> given,
                                   llvm::ArrayRef<int64_t> stored);

} // namespace nn

#endif // NN_IMPORT_COMMON_IMPORTOPTIONS_H
