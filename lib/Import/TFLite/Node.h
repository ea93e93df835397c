#ifndef NN_IMPORT_TFLITE_NODE_H
#define NN_IMPORT_TFLITE_NODE_H

#include "Import/Common/NodeBuilder.h"
#include "Import/TFLite/Reader/Options.h"

namespace nn::tflite {

class SubgraphImporter;

/// A TFLite operator. It has as many inputs and results as its entry in the op
/// table asks for. The inputs' shapes are static only if the entry asks for
/// that too. Ranks, options and the contents of constants are as the file has
/// them.
class Node : public NodeBuilder {
public:
  /// An index, and the start of a run of them, at which no node has an input.
  static constexpr size_t kNoInput = std::numeric_limits<uint32_t>::max();

  Node(const GraphBuilder &builder, SubgraphImporter &importer,
       const Operator &op, llvm::ArrayRef<mlir::Value> storedValues);

  /// A quantised input is dequantised, and a real result is quantised to its
  /// stored type. This gives the stored integers of an input instead.
  mlir::Value rawInput(size_t index);
  /// The inputs with their stored types, none of them dequantised.
  llvm::ArrayRef<mlir::Value> getStoredValues() const {
    getReadTracker().markAllInputs();
    return storedValues;
  }
  mlir::Value getStoredValue(size_t index) const;
  const Tensor &getStoredInput(size_t index) const;
  const Tensor &getStoredResult(size_t index) const;
  /// With the stored shape, which may be missing or out of date.
  mlir::RankedTensorType getResultType(size_t index);
  const ModelFile &getFile() const { return file; }
  int64_t getResultCount() const { return sizeOf(op.outputs()); }
  const Operator &getOperator() const { return op; }
  SubgraphImporter &getImporter() { return importer; }

  template <typename Table>
  Options<Table> options() const {
    return {op, getReadTracker()};
  }
  llvm::ArrayRef<char> getCustomOptions() const {
    getReadTracker().markAttribute(kCustomOptions);
    return file.getCustomOptions(op);
  }
  /// The same, as a structure that lies at their start.
  template <typename Fields>
  mlir::LogicalResult readCustomOptions(Fields &fields) {
    llvm::ArrayRef<char> bytes = getCustomOptions();
    if (bytes.size() < sizeof fields)
      return error() << "the options must have " << sizeof fields
                     << " bytes, not " << bytes.size();
    std::memcpy(&fields, bytes.data(), sizeof fields);
    return mlir::success();
  }

  /// The elements of a constant input. They are clamped to just past the
  /// largest dimension, so that a sum or product of two cannot overflow.
  mlir::FailureOr<Shape> getInts(size_t index, llvm::StringRef role);
  mlir::FailureOr<Shape> getInts(size_t index, llvm::StringRef role,
                                 int64_t count);
  /// The same for sizes and positions, which may be known only at run time.
  mlir::FailureOr<Dims> getDims(size_t index, llvm::StringRef role);
  mlir::FailureOr<Dims> getDims(size_t index, llvm::StringRef role,
                                int64_t count);
  /// A constant input that holds one axis.
  mlir::FailureOr<int64_t> getAxis(size_t index, int64_t rank);
  mlir::LogicalResult checkStatic(mlir::Value tensor, llvm::StringRef role);

  // These fail at once on what can never hold, and leave the rest to each run.

  mlir::LogicalResult checkShape(mlir::Value tensor, llvm::StringRef role,
                                 const Dims &shape);
  mlir::LogicalResult requireAtMost(const Dims &lesser, const Dims &greater,
                                    const llvm::Twine &message);
  mlir::LogicalResult requireEqual(const Dims &first, const Dims &second,
                                   const llvm::Twine &message);
  mlir::LogicalResult requireSizes(const Dims &values, llvm::StringRef role);
  /// The input, with the stored size on `axis` if that is dynamic, or `usual`
  /// if the file stores none. Its rank must have been checked. Null after an
  /// error.
  mlir::Value fixAxis(size_t index, int64_t axis,
                      std::optional<int64_t> usual = {});
  /// The last axis of `points` must hold coordinates on the first of `shape`.
  mlir::LogicalResult checkPoints(mlir::Value points, const Dims &shape);

  /// What builds `function` of a value.
  mlir::FailureOr<std::function<mlir::Value(mlir::Value)>>
  getActivation(ActivationFunctionType function);
  /// If the input is a variable, later nodes and runs see `value` there.
  mlir::LogicalResult update(size_t index, mlir::Value value);

  /// Sets the result to `function` of `value`.
  mlir::LogicalResult yieldActivated(mlir::Value value,
                                     ActivationFunctionType function);
  /// The same, for an op that `build` makes and that can clamp its own result.
  mlir::LogicalResult
  yieldFused(ActivationFunctionType function,
             llvm::function_ref<mlir::Value(Activation)> build);

private:
  static constexpr llvm::StringLiteral kCustomOptions = "custom_options";

  SubgraphImporter &importer;
  const ModelFile &file;
  const SubGraph &graph;
  const Operator &op;
  llvm::ArrayRef<mlir::Value> storedValues;
};

/// The elements of an integer or boolean constant, or nothing for any other
/// value.
std::optional<Shape> readIntegers(mlir::Value tensor);

inline bool isComplex(mlir::Value tensor) {
  return llvm::isa<mlir::ComplexType>(elementTypeOf(tensor));
}

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_NODE_H
