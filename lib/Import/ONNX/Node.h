#ifndef NN_IMPORT_ONNX_NODE_H
#define NN_IMPORT_ONNX_NODE_H

#include "Import/Common/NodeBuilder.h"
#include "Import/ONNX/Reader/DataType.h"

namespace nn::onnx {

namespace proto {
class Attribute;
class Graph;
class Node;
} // namespace proto
class Scope;
class Sequence;

/// What a name in a graph stands for. All is null for an input that is left
/// out.
struct Operand {
  Operand(mlir::Value tensor = {}, DataType narrowType = DataType::Undefined)
      : tensor(tensor), narrowType(narrowType) {}
  Operand(Constant constant) : Operand(constant.tensor, constant.narrowType) {}
  Operand(std::shared_ptr<const Sequence> sequence)
      : sequence(std::move(sequence)) {}

  mlir::Value tensor;
  /// The file's type, if the tensor holds it in a wider one.
  DataType narrowType = DataType::Undefined;
  /// In place of a tensor.
  std::shared_ptr<const Sequence> sequence;
  /// In place of both: an optional that holds nothing.
  bool isEmptyOptional = false;
};

using Operands = llvm::SmallVector<Operand, 4>;

/// Whether the input is left out.
bool isAbsent(const Operand &operand);

/// An ONNX node. It has the inputs that its entry in the op table requires.
/// Their ranks and types, and the attributes, are as the file has them.
///
/// A getter that fails gives its default, since `yield` will fail too.
class Node : public NodeBuilder {
public:
  Node(const GraphBuilder &builder, Scope &scope, const proto::Node &source,
       llvm::ArrayRef<Operand> operands);

  /// The version of the op's domain that the model, or function, imports.
  int64_t getOpset() const;

  // Inputs

  /// Without the conversion that the table's `Floats` asks for.
  Operand getOperand(size_t index) const;
  llvm::ArrayRef<Operand> getOperands() const;
  /// The input's type in the file, such as Int4 where `input` has int8.
  DataType getStoredType(size_t index) const;

  /// The elements of an integer input: static, symbolic or read at run time.
  mlir::FailureOr<Dims> readList(size_t index, llvm::StringRef role);
  mlir::FailureOr<Dims> readList(size_t index, llvm::StringRef role,
                                 int64_t count);
  /// The same for an input of one element.
  mlir::FailureOr<Dim> readScalar(size_t index, llvm::StringRef role);

  // Attributes. One of another type than asked for is an error.

  /// This alone does not count as reading it.
  bool has(llvm::StringRef name) const;
  /// For those that cannot affect the results.
  void ignore(llvm::ArrayRef<llvm::StringRef> names) const;
  /// An error if the attribute is missing.
  mlir::LogicalResult require(llvm::StringRef name);
  /// Integers are clamped to `kMaxSizeValue`, so that a sum or product of two
  /// cannot overflow.
  int64_t getInt(llvm::StringRef name, int64_t otherwise = 0);
  Shape getInts(llvm::StringRef name, llvm::ArrayRef<int64_t> otherwise = {});
  /// An integer, or a list of them, that is data and so is not clamped.
  int64_t getExactInt(llvm::StringRef name, int64_t otherwise = 0);
  Shape getExactInts(llvm::StringRef name);
  bool getFlag(llvm::StringRef name, bool otherwise = false) {
    return getInt(name, otherwise) != 0;
  }
  float getFloat(llvm::StringRef name, float otherwise = 0);
  llvm::SmallVector<float> getFloats(llvm::StringRef name);
  llvm::StringRef getString(llvm::StringRef name,
                            llvm::StringRef otherwise = "");
  llvm::SmallVector<llvm::StringRef> getStrings(llvm::StringRef name);
  /// A string that must be one of `choices`, of which the first is the default.
  llvm::StringRef getChoice(llvm::StringRef name,
                            llvm::ArrayRef<llvm::StringRef> choices);
  /// The element type that an integer attribute names, or null after an error.
  mlir::Type getElement(llvm::StringRef name, DataType otherwise);
  /// Null if it is missing, and after an error.
  Operand getTensor(llvm::StringRef name);
  /// With a function's references resolved. Null if it is missing.
  const proto::Attribute *findAttribute(llvm::StringRef name) const;

  // Axes. A negative one counts from the end.

  /// The attribute "axis".
  mlir::FailureOr<int64_t> getAxis(int64_t otherwise, int64_t rank) {
    return resolveAxis(getInt("axis", otherwise), rank);
  }
  /// For axes that may be known only at run time, and are then checked there.
  mlir::FailureOr<Dims> resolveRunTimeAxes(const Dims &axes, int64_t rank);

  /// For what is valid but that this compiler lacks. Unlike `error`, it is
  /// never put off until the branch that holds the node runs.
  mlir::InFlightDiagnostic refuse();

  // Results

  /// How many the node lists, whether or not they are wanted.
  int64_t getResultCount() const;
  /// Whether the node gives that result a name. Ops that nothing reads are
  /// dropped later, so this only saves work and needless errors.
  bool wants(size_t index) const;
  /// As `yield`, for sequences and for types such as Int4. In both, a result
  /// that is not wanted may be null or left off, and extra ones are ignored.
  mlir::LogicalResult yieldOperands(llvm::ArrayRef<Operand> values);
  /// Keeps a float32 result from being rounded to the inputs' type.
  void keepPrecision(size_t result) { preciseResults.push_back(result); }

  // For the importer and for control flow

  /// Makes `input` give float32 in place of float16, and `collectResults`
  /// convert back.
  void widenHalves();
  /// What was yielded, in the types that the file means.
  Operands collectResults();
  const proto::Node &getSource() const { return source; }
  Scope &getScope() const { return scope; }

private:
  const proto::Attribute *findAttribute(llvm::StringRef name, int type,
                                        llvm::StringRef description);

  Scope &scope;
  const proto::Node &source;
  llvm::ArrayRef<Operand> operands;
  Operands operandResults;
  llvm::SmallVector<size_t> preciseResults;
  /// What float32 results become, or null.
  mlir::Type resultFloat;
};

/// The elements of a constant of any plain type, or nothing for another value.
std::optional<llvm::SmallVector<double>> readConstant(mlir::Value tensor);

/// Rounds to any float type, and gives the type that holds it.
mlir::Value roundTo(GraphBuilder &b, mlir::Value input, DataType type);

inline bool isFloat(mlir::Value tensor) {
  return llvm::isa<mlir::FloatType>(elementTypeOf(tensor));
}

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_NODE_H
