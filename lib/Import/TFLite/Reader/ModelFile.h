#ifndef NN_IMPORT_TFLITE_READER_MODELFILE_H
#define NN_IMPORT_TFLITE_READER_MODELFILE_H

#include "ExternalData.h"

#include "mlir/IR/Location.h"
#include "nn/Dialect/IR/Tensors.h"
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

BuiltinOperator getBuiltin(const OperatorCode &code);
std::string getOpName(const OperatorCode &code);

/// The tensor index of an optional input that is left out.
inline constexpr int64_t kOmitted = -1;

/// The most that a tensor may take if the file gives only its shape, as for a
/// variable or a sparse one, so that a damaged shape cannot use up all memory.
inline constexpr int64_t kMaxImpliedBytes = int64_t{1} << 31;

/// A .tflite file that is safe to walk: it has a subgraph, its FlatBuffer is
/// well formed, its buffers lie within their files, and the operator code,
/// tensor and buffer indices in its subgraphs, and its signatures' subgraphs,
/// are in range. Nothing else is checked.
class ModelFile {
public:
  static mlir::FailureOr<ModelFile> open(llvm::MemoryBufferRef file,
                                         mlir::Location location);

  /// Null if there is none with that index.
  const SubGraph *getGraph(int64_t index) const;
  /// The first if `key` is empty, or null if there is none at all.
  mlir::FailureOr<const SignatureDef *>
  findSignature(llvm::StringRef key, mlir::Location location) const;
  llvm::SmallVector<llvm::StringRef> getSignatureKeys() const;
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
  ExternalData external;
};

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_MODELFILE_H
