#ifndef NN_LIB_IMPORT_TFLITE_TENSORREADER_H
#define NN_LIB_IMPORT_TFLITE_TENSORREADER_H

#include "ModelFile.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace nn::tflite {

/// Turns a subgraph's tensors, given by index, into MLIR's types and data.
/// Errors are reported at `user`, the location of what needs the tensor.
class TensorReader {
public:
  TensorReader(const ModelFile &file, const SubGraph &graph)
      : file(file), graph(graph) {}

  const Tensor &get(int64_t index) const {
    return *graph.tensors()->Get(index);
  }
  /// Never empty.
  std::string getName(int64_t index) const;
  bool isConstant(int64_t index) const;

  /// With the stored shape, which only inputs and constants are sure to have.
  /// A float16 constant is read as float32.
  mlir::FailureOr<mlir::RankedTensorType> getType(int64_t index,
                                                  mlir::Location user) const;
  mlir::FailureOr<mlir::ElementsAttr> getElements(int64_t index,
                                                  mlir::Location user);

  mlir::InFlightDiagnostic emitError(int64_t index, mlir::Location user) const;

private:
  mlir::FailureOr<mlir::Type> getElementType(int64_t index,
                                             mlir::Location user) const;

  const ModelFile &file;
  const SubGraph &graph;
  /// By buffer and TensorType, so that tensors which share data still do.
  llvm::DenseMap<std::pair<uint32_t, int>, mlir::ElementsAttr> elements;
};

} // namespace nn::tflite

#endif // NN_LIB_IMPORT_TFLITE_TENSORREADER_H
