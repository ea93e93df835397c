#ifndef NN_LIB_IMPORT_TFLITE_MODELFILE_H
#define NN_LIB_IMPORT_TFLITE_MODELFILE_H

#include "mlir/IR/Location.h"
#include "nn/Dialect/Tensors.h"
#include "nn/Import/TFLite/Schema_generated.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace nn::tflite {

// An absent vector or string is an empty one.
template <typename T>
int64_t sizeOf(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}
inline Shape toList(const flatbuffers::Vector<int32_t> *vector) {
  return vector ? Shape(vector->begin(), vector->end()) : Shape();
}
inline llvm::StringRef toText(const flatbuffers::String *text) {
  return text ? llvm::StringRef(text->c_str(), text->size()) : "";
}

/// The tensor index of an optional input that is left out.
inline constexpr int64_t kOmitted = -1;

/// A .tflite file that is safe to walk: it has a subgraph, its FlatBuffer is
/// well formed, its buffers lie within it, and the operator code, tensor and
/// buffer indices in its subgraphs are in range. Nothing else is checked.
class ModelFile {
public:
  static mlir::FailureOr<ModelFile> open(llvm::MemoryBufferRef file,
                                         mlir::Location location);

  const SubGraph &getMainGraph() const { return *model->subgraphs()->Get(0); }
  /// Null if there is none with that index.
  const SubGraph *getGraph(int64_t index) const;
  const OperatorCode &getCode(const Operator &op) const {
    return *model->operator_codes()->Get(op.opcode_index());
  }
  /// Empty unless the tensor is a constant. It may not be aligned.
  llvm::ArrayRef<char> getData(const Tensor &tensor) const;
  llvm::ArrayRef<char> getCustomOptions(const Operator &op) const;

private:
  explicit ModelFile(llvm::StringRef bytes)
      : bytes(bytes), model(GetModel(bytes.data())) {}

  bool holds(uint64_t offset, uint64_t size) const;
  llvm::ArrayRef<char> getBytes(const flatbuffers::Vector<uint8_t> *inside,
                                uint64_t offset, uint64_t size) const;
  mlir::LogicalResult checkReferences(mlir::Location location) const;
  mlir::LogicalResult checkReferences(const SubGraph &graph,
                                      mlir::Location location) const;

  llvm::StringRef bytes;
  const Model *model;
};

} // namespace nn::tflite

#endif // NN_LIB_IMPORT_TFLITE_MODELFILE_H
