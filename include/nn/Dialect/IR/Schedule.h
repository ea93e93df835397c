// What the passes that make a schedule, its verifier and the emitters share.
#ifndef NN_DIALECT_IR_SCHEDULE_H
#define NN_DIALECT_IR_SCHEDULE_H

#include "nn/Dialect/IR/Ops.h"
#include "nn/Support/Arena.h"

namespace nn {

inline constexpr int64_t kNotInArena = -1;
/// On an argument or result of the model: its name in a TFLite signature.
inline constexpr llvm::StringLiteral kSignatureNameAttr = "nn.signature_name";
/// On the model's function, from partitioning until it becomes the schedule.
inline constexpr llvm::StringLiteral kPreferenceAttr = "nn.preference";

/// On an entry's further plans: the symbol of the first.
inline constexpr llvm::StringLiteral kPlanOfAttr = "nn.plan_of";
/// On an entry's first plan, if the runtime may choose the plan by its time.
inline constexpr llvm::StringLiteral kTimedAttr = "nn.timed";
/// On a step, as `NN_STEP_OVERLAPS`.
inline constexpr llvm::StringLiteral kOverlapsAttr = "nn.overlaps";
/// On a device, as `NN_DEVICE_OPTIONAL`.
inline constexpr llvm::StringLiteral kOptionalAttr = "nn.optional";

/// An entry's functions or schedules: the entry itself, and then the others.
template <typename Op>
llvm::SmallVector<Op> findPlans(Op entry) {
  llvm::SmallVector<Op> plans{entry};
  for (Op other : entry->getBlock()->template getOps<Op>())
    if (other->getAttr(kPlanOfAttr) == mlir::SymbolRefAttr::get(entry))
      plans.push_back(other);
  return plans;
}

/// The steps' results that have a place in the arena: those of static shape
/// that are not the model's outputs. Time counts waves, and offsets are 0.
struct Temporaries {
  llvm::SmallVector<mlir::Value> values;
  llvm::SmallVector<ArenaBuffer> buffers;
};
Temporaries findTemporaries(ScheduleOp schedule);

/// Whether partitioning gives `op` to a device, as it does not with constants.
inline bool isPlaced(mlir::Operation &op) { return op.hasTrait<Placed>(); }
/// Whether such an op computes `value`.
inline bool isComputed(mlir::Value value) {
  return value.getDefiningOp() && isPlaced(*value.getDefiningOp());
}
/// Null unless the region has one, in which case it has no CPU version.
CustomOp getCustomOp(RegionOp region);

RegionOp getRegion(StepOp step, const mlir::SymbolTable &symbols);

/// Whether a device made `result`, and only steps on that device read it, in
/// this pass of a loop or the next.
bool canStayOnDevice(mlir::Value result, const mlir::SymbolTable &symbols);

} // namespace nn

#endif // NN_DIALECT_IR_SCHEDULE_H
