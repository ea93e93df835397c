#include "nn/Dialect/IR/Schedule.h"

#include "nn/Dialect/IR/State.h"
#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace nn;

Temporaries nn::findTemporaries(ScheduleOp schedule) {
  DenseMap<Operation *, int64_t> times;
  for (auto [time, op] : llvm::enumerate(schedule.front()))
    times[&op] = time;

  Temporaries temporaries;
  for (StepOp step : schedule.getOps<StepOp>()) {
    for (Value result : step.getResults()) {
      if (!typeOf(result).hasStaticShape() ||
          llvm::any_of(result.getUsers(), llvm::IsaPred<YieldOp>))
        continue;
      ArenaBuffer buffer{getByteSize(result.getType()), times[step],
                         times[step]};
      for (Operation *user : result.getUsers())
        buffer.last = std::max(buffer.last, times[user]);
      temporaries.values.push_back(result);
      temporaries.buffers.push_back(buffer);
    }
  }
  return temporaries;
}

CustomOp nn::getCustomOp(RegionOp region) {
  auto ops = region.getOps<CustomOp>();
  return ops.empty() ? nullptr : *ops.begin();
}

RegionOp nn::getRegion(StepOp step, const SymbolTable &symbols) {
  return symbols.lookup<RegionOp>(step.getCalleeAttr().getAttr());
}

bool nn::canStayOnDevice(Value result, const SymbolTable &symbols) {
  auto getDevice = [&](Operation *op) -> StringRef {
    auto step = dyn_cast<StepOp>(op);
    RegionOp region = step ? getRegion(step, symbols) : nullptr;
    return region ? region.getDevice() : StringRef(kCpuDevice);
  };
  StringRef device = getDevice(result.getDefiningOp());
  return device != kCpuDevice &&
         llvm::all_of(result.getUsers(), [&](Operation *user) {
           return getDevice(user) == device;
         });
}

static LogicalResult verifyTensors(ScheduleOp schedule) {
  for (Operation &op : schedule.front())
    if (!isa<StepOp, YieldOp>(op))
      return op.emitOpError("cannot be in a schedule, which holds only steps");
  SmallVector<Type> types(schedule.getArgumentTypes());
  for (StepOp step : schedule.getOps<StepOp>())
    llvm::append_range(types, step.getResultTypes());
  for (Type type : types)
    if (!isGraphTensor(type) ||
        !isWithinLimits(cast<ShapedType>(type).getShape()))
      return schedule.emitOpError() << "cannot hold a value of type " << type;
  // The launcher binds each output to the step that writes it, and never
  // writes an input.
  DenseSet<Value> outputs;
  for (Value output : schedule.front().back().getOperands())
    if (!output.getDefiningOp() || !outputs.insert(output).second)
      return schedule.emitOpError(
          "must yield results of its steps, and each only once");
  return verifyStates(schedule);
}

static LogicalResult verifyDevices(ScheduleOp schedule) {
  auto module = schedule->getParentOfType<ModuleOp>();
  llvm::StringSet<> devices{kCpuDevice};
  for (DeviceOp device : module.getOps<DeviceOp>())
    if (!devices.insert(device.getName()).second)
      return device.emitOpError()
             << "'" << device.getName() << "' is declared twice";
  for (RegionOp region : module.getOps<RegionOp>())
    if (!devices.contains(region.getDevice()))
      return region.emitOpError()
             << "is for '" << region.getDevice() << "', which is not declared";
  return success();
}

static LogicalResult verifyResidence(ScheduleOp schedule,
                                     const SymbolTable &symbols) {
  for (StepOp step : schedule.getOps<StepOp>()) {
    if (!step.getResident())
      continue;
    if (step.getResident()->size() != step.getNumResults())
      return step.emitOpError("needs one `resident` flag for each result");
    for (auto [result, isResident] :
         llvm::zip(step.getResults(), *step.getResident()))
      if (isResident && !canStayOnDevice(result, symbols))
        return step.emitOpError()
               << "result " << result.getResultNumber()
               << " is needed off its device, so it cannot be resident";
  }
  return success();
}

// Lifetimes include both ends, so this also keeps each step's outputs apart
// from its inputs, which a retry on the CPU needs.
static LogicalResult verifyMemoryPlan(ScheduleOp schedule, int64_t arenaBytes) {
  if (arenaBytes < 0)
    return schedule.emitOpError()
           << "cannot have an arena of " << arenaBytes << " bytes";
  for (StepOp step : schedule.getOps<StepOp>())
    if (!step.getOffsets() || step.getOffsets()->size() != step.getNumResults())
      return step.emitOpError("needs one offset for each result");

  Temporaries temporaries = findTemporaries(schedule);
  auto blame = [&](size_t index) {
    auto result = cast<OpResult>(temporaries.values[index]);
    return result.getOwner()->emitOpError()
           << "result " << result.getResultNumber() << " at offset "
           << temporaries.buffers[index].offset;
  };
  for (auto [index, value, buffer] :
       llvm::enumerate(temporaries.values, temporaries.buffers)) {
    buffer.offset =
        (*value.getDefiningOp<StepOp>()
              .getOffsets())[cast<OpResult>(value).getResultNumber()];
    if (buffer.offset < 0 || buffer.offset > arenaBytes ||
        buffer.bytes > arenaBytes - buffer.offset)
      return blame(index) << " is not inside the arena of " << arenaBytes
                          << " bytes";
    if (buffer.offset % NN_ALIGNMENT)
      return blame(index) << " is not aligned to " << NN_ALIGNMENT << " bytes";
  }
  if (auto overlap = findOverlap(temporaries.buffers))
    return blame(overlap->second) << " overlaps a tensor at offset "
                                  << temporaries.buffers[overlap->first].offset
                                  << " that is still needed";
  return success();
}

// This looks at the schedule's neighbours, which a plain verifier may not.
LogicalResult ScheduleOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (failed(verifyTensors(*this)) || failed(verifyDevices(*this)) ||
      failed(verifyResidence(*this,
                             symbols.getSymbolTable((*this)->getParentOp()))))
    return failure();
  return getArenaBytes() ? verifyMemoryPlan(*this, *getArenaBytes())
                         : success();
}
