#ifndef NN_TRANSFORMS_PARTITION_PLACEMENT_H
#define NN_TRANSFORMS_PARTITION_PLACEMENT_H

#include "Legality.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nn {

/// Where each op runs, as plain data.
struct Placement {
  /// Emits an error unless each op, and nothing else, is on a device that may
  /// run it.
  mlir::LogicalResult verify(const Legality &legality,
                             const Machine &machine) const;
  void print(llvm::raw_ostream &os, const Machine &machine) const;
  LLVM_DUMP_METHOD void dump(const Machine &machine) const {
    print(llvm::errs(), machine);
  }

  /// Whether `op` is a branch or loop with an op on a device. The launcher then
  /// steers it, and its blocks hold steps.
  bool isSteered(mlir::Operation *op, const Machine &machine) const;
  bool operator==(const Placement &other) const {
    return devices.getArrayRef() == other.devices.getArrayRef();
  }

  /// An index into the devices. The CPU comes after the last.
  llvm::MapVector<mlir::Operation *, size_t> devices;
};

/// One plan of an entry.
struct PlacedGraph {
  mlir::func::FuncOp function;
  Legality legality;
  Placement placement;
};

/// Android's policy: each op goes to the device with the best figure for its
/// type, whatever its neighbours do.
Placement placeEachOp(const Legality &legality, const Machine &machine,
                      Preference preference);

mlir::FailureOr<Placement> placeByCost(mlir::Block &graph,
                                       const Legality &legality,
                                       const Machine &machine,
                                       Preference preference);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_PLACEMENT_H
