#ifndef NN_IMPORT_COMMON_NODEBUILDER_H
#define NN_IMPORT_COMMON_NODEBUILDER_H

#include "ReadTracker.h"

#include "nn/Builders/Complex.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// A source format's node as the function that lowers it sees it, and the means
/// to build its ops. Each importer's `Node` adds how its format stores
/// attributes and types.
///
/// Every error here makes `hasFailed()` hold, after which ops are null and
/// `yield` fails. `role` names an input or attribute for an error message.
class NodeBuilder : public GraphBuilder {
public:
  /// Errors begin with `opName`, unless that is empty.
  NodeBuilder(const GraphBuilder &builder, std::string opName,
              llvm::ArrayRef<mlir::Value> inputs = {});

  llvm::StringRef getOpName() const { return opName; }

  // Inputs

  /// Null for an optional input that is left out.
  mlir::Value input(size_t index) const;
  llvm::ArrayRef<mlir::Value> getInputs() const;
  /// For one that cannot affect the results.
  void ignoreInput(size_t index) const { (void)input(index); }

  ReadTracker &getReadTracker() const { return reads; }
  /// Refuses the node if it has an input or attribute that was not read.
  mlir::LogicalResult checkAllRead();

  // Axes. A negative one counts from the end.

  mlir::FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank);
  /// In the order given. An axis must not come twice.
  mlir::FailureOr<Shape> resolveAxes(llvm::ArrayRef<int64_t> axes,
                                     int64_t rank);
  /// In ascending order. An axis that comes twice counts once.
  mlir::FailureOr<Shape> resolveAxisSet(llvm::ArrayRef<int64_t> axes,
                                        int64_t rank);

  // Errors

  mlir::InFlightDiagnostic error();
  /// A null tensor has any rank.
  mlir::LogicalResult checkRank(mlir::Value tensor, llvm::StringRef role,
                                int64_t rank);
  mlir::LogicalResult checkMinRank(mlir::Value tensor, llvm::StringRef role,
                                   int64_t rank);
  mlir::LogicalResult checkLength(const Dims &values, llvm::StringRef role,
                                  int64_t count);
  mlir::LogicalResult checkAtLeast(llvm::ArrayRef<int64_t> values,
                                   llvm::StringRef role, int64_t least);

  // These fail at once on what can never hold, and leave the rest to each run.

  /// `tensor`, with exactly these sizes. Null after an error.
  mlir::Value withShape(mlir::Value tensor, const llvm::Twine &role,
                        const Dims &shape);
  /// The same, but the sizes that are static stay so.
  mlir::Value refineShape(mlir::Value tensor, const llvm::Twine &role,
                          const Dims &shape);
  /// `size / divisor`, which must leave no remainder.
  Dim divide(Dim size, Dim divisor, llvm::StringRef role);

  // Results

  /// Sets the results. Fails if any op before them did.
  mlir::LogicalResult yield(llvm::ArrayRef<mlir::Value> values);
  llvm::ArrayRef<mlir::Value> getResults() const { return results; }

  /// The results of an `nn.custom`. A null operand is one that is left out.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  buildCustomOp(llvm::StringRef name, llvm::StringRef options,
                llvm::ArrayRef<mlir::Value> operands, mlir::TypeRange types);

protected:
  llvm::SmallVector<mlir::Value> inputs;

private:
  mlir::LogicalResult checkSizes(mlir::Value tensor, const llvm::Twine &role,
                                 const Dims &shape);

  std::string opName;
  mutable ReadTracker reads;
  llvm::SmallVector<mlir::Value> results;
};

} // namespace nn

#endif // NN_IMPORT_COMMON_NODEBUILDER_H
