#ifndef NN_IMPORT_TFLITE_VARIABLES_H
#define NN_IMPORT_TFLITE_VARIABLES_H

#include "Import/TFLite/Reader/ModelFile.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Builders/Complex.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

#include <map>

namespace nn::tflite {

/// Follows variable tensors and resource variables through the ops, in the
/// file's order, and makes states of those that carry over between runs.
class Variables {
public:
  using Id = size_t;

  /// `body` has all of the model's inputs before any variable is read.
  explicit Variables(mlir::Block &body) : body(body) {}

  Id findTensor(const SubGraph &graph, int64_t tensor, llvm::StringRef name);
  Id findResource(llvm::StringRef container, llvm::StringRef name);

  /// One that has no value yet starts as zeros of type `stored`.
  mlir::FailureOr<mlir::Value> read(GraphBuilder &b, Id id,
                                    mlir::RankedTensorType stored);
  mlir::LogicalResult write(GraphBuilder &b, Id id, mlir::Value value);

  /// Each variable's value, by its id, or null if it has not been used.
  using Snapshot = llvm::SmallVector<mlir::Value>;
  Snapshot save() const;
  /// Undoes the writes since then, and gives the type of each.
  std::map<Id, mlir::RankedTensorType> restore(Snapshot snapshot);

  /// While this is set, a write gives the value that the first run begins with.
  bool isInitializing = false;

  /// Gives the function, whose body is complete, its states and its type. If
  /// `isShared`, other signatures may read and write its resources.
  mlir::LogicalResult addStates(mlir::func::FuncOp function, bool isShared);

private:
  struct Variable {
    std::string name;
    /// Empty unless it is a resource.
    std::string resourceKey = "";
    /// Of `initial`, and so of `argument`.
    mlir::RankedTensorType type = nullptr;
    mlir::ElementsAttr initial = nullptr;
    /// Null unless it is read before it is written.
    mlir::BlockArgument argument = nullptr;
    mlir::Value current = nullptr;
  };
  using Key = std::tuple<const SubGraph *, int64_t, std::string, std::string>;

  Id find(const Key &key, llvm::StringRef name);

  mlir::Block &body;
  std::map<Key, Id> ids;
  std::vector<Variable> variables;
};

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_VARIABLES_H
