// The two decisions of partitioning, as plain data: where each op runs, and how
// the ops form steps.
#ifndef NN_LIB_TRANSFORMS_PARTITIONING_H
#define NN_LIB_TRANSFORMS_PARTITIONING_H

#include "DeviceFile.h"

#include "nn/Dialect/Schedule.h"
#include "nn/Dialect/Symbols.h"

namespace nn {

struct Place {
  /// An index into the devices. The CPU comes after the last.
  size_t device;
  std::string reason;
};
using Placement = llvm::DenseMap<mlir::Operation *, Place>;

/// Android's policy: each op goes to the device with the best figure for the
/// type of its first input, whatever its neighbours do. It fails after an error
/// for each custom op that no device takes.
mlir::FailureOr<Placement> placeEachOp(mlir::Block &graph,
                                       llvm::ArrayRef<Device> devices,
                                       Preference preference);

/// What the ops of a graph need from each other.
class Dependencies {
public:
  explicit Dependencies(mlir::Block &graph);

  /// Its operands, and what its blocks read from around them.
  static llvm::SetVector<mlir::Value> getReads(mlir::Operation *op);
  /// The tensor whose shape or element gives the symbol its value. Null for a
  /// symbol of an inner block.
  mlir::Value getSource(const Atom *symbol) const {
    return sources.lookup(symbol);
  }
  /// Null unless an element gives it.
  SizeOp getSizeOp(const Atom *symbol) const { return sizeOps.lookup(symbol); }

private:
  llvm::DenseMap<const Atom *, mlir::Value> sources;
  llvm::DenseMap<const Atom *, SizeOp> sizeOps;
};

struct Step {
  size_t device;
  llvm::SmallVector<mlir::Operation *> ops;
  /// Constants are not inputs.
  llvm::SmallVector<mlir::Value> inputs;
  llvm::SmallVector<mlir::Value> outputs;
};

/// The steps in the order in which they run. Each of the graph's results must
/// come from a placed op, and no two may be the same.
llvm::SmallVector<Step> formSteps(mlir::Block &graph,
                                  const Placement &placement);

} // namespace nn

#endif // NN_LIB_TRANSFORMS_PARTITIONING_H
