// The two decisions of partitioning, as plain data: where each op runs, and how
// the ops form steps.
#ifndef NN_LIB_TRANSFORMS_PARTITIONING_H
#define NN_LIB_TRANSFORMS_PARTITIONING_H

#include "DeviceFile.h"

#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "llvm/ADT/MapVector.h"

namespace nn {

/// For each device and then the CPU: why it cannot run an op, or else nothing.
using Objections = llvm::SmallVector<std::string, 2>;
/// For each op that is placed, in the graph's order.
using Offers = llvm::MapVector<mlir::Operation *, Objections>;
/// An index into the devices. The CPU comes after the last.
using Placement = llvm::DenseMap<mlir::Operation *, size_t>;

/// The type by which a device file speaks of an op: that of its first input.
llvm::StringRef getTypeName(mlir::Operation *op);

/// It fails after an error for each custom op that no device takes.
mlir::FailureOr<Offers> collectOffers(mlir::Block &graph,
                                      llvm::ArrayRef<Device> devices);
/// Leaves the CPU only the checks. It fails after an error for an
/// op that then has no place.
mlir::LogicalResult withdrawCpu(Offers &offers, const Machine &machine);
/// Each wish is NODE=DEVICE.
mlir::LogicalResult applyPins(llvm::ArrayRef<std::string> pins,
                              llvm::ArrayRef<std::string> keptOff,
                              Offers &offers, const Machine &machine,
                              mlir::Location loc);

/// Android's policy: each op goes to the device with the best figure for its
/// type, whatever its neighbours do.
Placement placeEachOp(const Offers &offers, const Machine &machine,
                      Preference preference);
mlir::FailureOr<Placement> placeByCost(mlir::Block &graph, const Offers &offers,
                                       const Machine &machine,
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
