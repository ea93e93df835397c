#ifndef NN_IMPORT_TFLITE_READER_TENSORREADER_H
#define NN_IMPORT_TFLITE_READER_TENSORREADER_H

#include "ModelFile.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn::tflite {

/// Turns a subgraph's tensors, given by index, into MLIR's types and data.
/// Errors are reported at `user`, the location of what needs the tensor.
class TensorReader {
public:
  TensorReader(const ModelFile &file, const SubGraph &graph);

  const Tensor &get(int64_t index) const {
    return *graph.tensors()->Get(index);
  }
  /// Never empty.
  std::string getName(int64_t index) const;
  bool isConstant(int64_t index) const;

  /// With the stored shape, which only inputs and constants are sure to have.
  /// A narrower float constant is read as float32, and a resource as `index`.
  mlir::FailureOr<mlir::RankedTensorType> getType(int64_t index,
                                                  mlir::Location user) const;
  mlir::FailureOr<mlir::ElementsAttr> getElements(int64_t index,
                                                  mlir::Location user);

  mlir::InFlightDiagnostic emitError(int64_t index, mlir::Location user) const;

  /// A constant. A matrix that is quantised in blocks along its rows stays
  /// packed.
  mlir::FailureOr<mlir::Value> build(GraphBuilder &b, int64_t index,
                                     mlir::Location user);

private:
  mlir::FailureOr<mlir::Type> getElementType(int64_t index,
                                             mlir::Location user) const;
  /// The elements that the file holds, which `type` has as many of.
  mlir::FailureOr<mlir::ElementsAttr>
  decode(int64_t index, mlir::RankedTensorType type, mlir::Location user);
  mlir::FailureOr<std::vector<float>>
  readBlockParameters(int64_t index, int64_t source, llvm::StringRef role,
                      int64_t count, mlir::Location user);
  /// The scales and zero points lie in row-major order of the blocks.
  struct Blocks {
    Shape block, grid;
    std::vector<float> scales, zeroPoints;
    mlir::ElementsAttr steps;
  };
  mlir::FailureOr<Blocks> readBlocks(int64_t index, mlir::RankedTensorType type,
                                     mlir::Location user);
  mlir::FailureOr<mlir::ElementsAttr>
  dequantizeBlocks(int64_t index, mlir::RankedTensorType type,
                   mlir::Location user);

  const ModelFile &file;
  const SubGraph &graph;
  /// The results of DENSIFY, which are as constant as its input.
  llvm::DenseSet<int64_t> densified;
  /// By data and TensorType, so that tensors which share data still do.
  llvm::DenseMap<std::pair<const char *, int>, mlir::ElementsAttr> elements;
};

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_READER_TENSORREADER_H
