// What the passes that make a schedule, its verifier and the emitters share.
#ifndef NN_DIALECT_SCHEDULE_H
#define NN_DIALECT_SCHEDULE_H

#include "nn/Dialect/Ops.h"
#include "nn/Support/Arena.h"

namespace nn {

inline constexpr int64_t kNotInArena = -1;
inline constexpr llvm::StringLiteral kSimDriver = "sim";
/// On the model's function, from partitioning until it becomes the schedule.
inline constexpr llvm::StringLiteral kPreferenceAttr = "nn.preference";

/// The steps' results that have a place in the arena: those of static shape
/// that are not the model's outputs. Time counts steps, and offsets are 0.
struct Temporaries {
  llvm::SmallVector<mlir::Value> values;
  llvm::SmallVector<ArenaBuffer> buffers;
};
Temporaries findTemporaries(ScheduleOp schedule);

RegionOp getRegion(StepOp step, const mlir::SymbolTable &symbols);

/// Whether a device made `result`, and only steps on that device read it.
bool canStayOnDevice(mlir::Value result, const mlir::SymbolTable &symbols);

} // namespace nn

#endif // NN_DIALECT_SCHEDULE_H
