#include "nn/Dialect/IR/Schedule.h"

#include "nn/Dialect/IR/State.h"
#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace nn;

static SmallVector<StepOp> listSteps(ScheduleOp schedule) {
  SmallVector<StepOp> steps;
  schedule.walk([&](StepOp step) { steps.push_back(step); });
  return steps;
}

Temporaries nn::findTemporaries(ScheduleOp schedule) {
  // The steps of a wave share a time, and a branch or loop has that of its end.
  DenseMap<Operation *, int64_t> times;
  int64_t time = -1;
  schedule.front().walk([&](Operation *op) {
    times[op] = time += isa<StepOp>(op) && op->hasAttr(kOverlapsAttr) ? 0 : 1;
  });

  Temporaries temporaries;
  for (StepOp step : listSteps(schedule)) {
    for (Value result : step.getResults()) {
      if (!typeOf(result).hasStaticShape() ||
          llvm::is_contained(result.getUsers(), &schedule.front().back()))
        continue;
      ArenaBuffer buffer{getByteSize(result.getType()), times[step],
                         times[step]};
      for (Operation *user : result.getUsers())
        buffer.last = std::max(
            buffer.last, times[step->getBlock()->findAncestorOpInBlock(*user)]);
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

static StringRef getDevice(Operation *op, const SymbolTable &symbols) {
  auto step = dyn_cast<StepOp>(op);
  RegionOp region = step ? getRegion(step, symbols) : nullptr;
  return region ? region.getDevice() : StringRef(kCpuDevice);
}

/// The argument that a loop carries this use over to, if it does.
static Value findNextPass(OpOperand &use) {
  Block *block = use.getOwner()->getBlock();
  unsigned position = use.getOperandNumber();
  if (!isa<YieldOp>(use.getOwner()) || !isa<LoopOp>(block->getParentOp()) ||
      use.get().getParentBlock() != block || position < 1 ||
      position > block->getNumArguments())
    return nullptr;
  return block->getArgument(position - 1);
}

bool nn::canStayOnDevice(Value result, const SymbolTable &symbols) {
  StringRef device = getDevice(result.getDefiningOp(), symbols);
  auto isThere = [&](Operation *user) {
    return getDevice(user, symbols) == device;
  };
  // The memory itself moves to the next pass, so it can go to one argument.
  bool hasMoved = false;
  return device != kCpuDevice &&
         llvm::all_of(result.getUses(), [&](OpOperand &use) {
           Value next = findNextPass(use);
           return next ? !std::exchange(hasMoved, true) &&
                             llvm::all_of(next.getUsers(), isThere)
                       : isThere(use.getOwner());
         });
}

static LogicalResult verifyTensors(ScheduleOp schedule) {
  SmallVector<Type> types(schedule.getArgumentTypes());
  WalkResult walk = schedule.front().walk([&](Operation *op) -> WalkResult {
    if (!isa<StepOp, YieldOp, ControlFlowOp>(op))
      return op->emitOpError("cannot be in a schedule, which holds only steps");
    llvm::append_range(types, op->getResultTypes());
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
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

static LogicalResult verifyPlan(ScheduleOp schedule,
                                const SymbolTable &symbols) {
  if (!schedule->hasAttr(kPlanOfAttr))
    return success();
  auto name = schedule->getAttrOfType<FlatSymbolRefAttr>(kPlanOfAttr);
  auto first = name ? symbols.lookup<ScheduleOp>(name.getAttr()) : nullptr;
  if (!first || first->hasAttr(kPlanOfAttr) ||
      first.getFunctionType() != schedule.getFunctionType())
    return schedule.emitOpError("must be a plan of an entry of its own type");
  return success();
}

static LogicalResult verifyWaves(ScheduleOp schedule,
                                 const SymbolTable &symbols) {
  for (StepOp step : listSteps(schedule)) {
    StringRef device = getDevice(step, symbols);
    for (Operation *member = step; member->hasAttr(kOverlapsAttr);) {
      member = member->getPrevNode();
      if (!isa_and_present<StepOp>(member) || device == kCpuDevice ||
          getDevice(member, symbols) == device)
        return step.emitOpError("can overlap only as a device's step, after "
                                "steps that run elsewhere");
      if (llvm::is_contained(member->getUsers(), step))
        return step.emitOpError("cannot overlap a step whose result it reads");
    }
  }
  return success();
}

static LogicalResult verifyResidence(ScheduleOp schedule,
                                     const SymbolTable &symbols) {
  for (StepOp step : listSteps(schedule)) {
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
// from its inputs, which a retry on the CPU needs, and from all else in its
// wave.
static LogicalResult verifyMemoryPlan(ScheduleOp schedule, int64_t arenaBytes) {
  if (arenaBytes < 0)
    return schedule.emitOpError()
           << "cannot have an arena of " << arenaBytes << " bytes";
  for (StepOp step : listSteps(schedule))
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
  const SymbolTable &table = symbols.getSymbolTable((*this)->getParentOp());
  if (failed(verifyTensors(*this)) || failed(verifyDevices(*this)) ||
      failed(verifyPlan(*this, table)) || failed(verifyWaves(*this, table)) ||
      failed(verifyResidence(*this, table)))
    return failure();
  return getArenaBytes() ? verifyMemoryPlan(*this, *getArenaBytes())
                         : success();
}
