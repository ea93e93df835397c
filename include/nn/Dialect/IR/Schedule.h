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

/// The steps' results that have a place in the arena: those of static shape
/// that are not the model's outputs. Time counts steps, and offsets are 0.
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

/// Whether a device made `result`, and only steps on that device read it.
bool canStayOnDevice(mlir::Value result, const mlir::SymbolTable &symbols);

} // namespace nn

#endif // NN_DIALECT_IR_SCHEDULE_H
