#include "Model.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/State.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;

static LogicalResult checkName(Location loc, StringRef name) {
  if (name.empty() || llvm::isDigit(name.front()) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitError(loc) << "the name '" << name << "' is not a C identifier";
  if (StringRef((name + "_").str()).starts_with_insensitive("nn_"))
    return emitError(loc) << "the name '" << name
                          << "' has the runtime's own prefix, nn_";
  return success();
}

static bool isZeroSplat(ElementsAttr data) {
  auto splat = dyn_cast_if_present<SplatElementsAttr>(data);
  return splat &&
         llvm::all_of(splat.getRawData(), [](char byte) { return byte == 0; });
}

static Model::Slot makePort(Value value, nn_slot_kind kind,
                            ArrayRef<NamedAttribute> attributes) {
  NamedAttrList list(attributes);
  auto text = [](Attribute name) {
    return isa_and_present<StringAttr>(name) ? cast<StringAttr>(name).getValue()
                                             : "";
  };
  Model::Slot slot{.value = value,
                   .kind = kind,
                   .name = text(list.get(kNameAttr)),
                   .signatureName = text(list.get(kSignatureNameAttr))};
  if (auto names = dyn_cast_if_present<ArrayAttr>(list.get(kDimNamesAttr));
      names && std::ssize(names) == rankOf(value))
    slot.dimNames = llvm::map_to_vector(names, text);
  if (kind == NN_SLOT_INPUT || kind == NN_SLOT_OUTPUT)
    return slot;
  if (list.get(kStateAttr))
    slot.name = text(list.get(kStateAttr));
  slot.flags = (list.get(kGrowsAttr) ? NN_SLOT_GROWS : 0) |
               (list.get(kAppendsAttr) ? NN_SLOT_APPENDS : 0);
  if (kind == NN_SLOT_STATE_OUT)
    return slot;
  if (auto initial =
          dyn_cast_if_present<ElementsAttr>(list.get(kInitialValueAttr));
      !isZeroSplat(initial))
    slot.initialValue = initial;
  if (Attribute ties = list.get(kTiedAxesAttr))
    slot.tiedAxes = Shape(cast<DenseI64ArrayAttr>(ties).asArrayRef());
  return slot;
}

namespace {
class SlotReader {
public:
  explicit SlotReader(Model &model) : model(model) {
    for (nn_slot_kind kind :
         {NN_SLOT_INPUT, NN_SLOT_OUTPUT, NN_SLOT_STATE_IN, NN_SLOT_STATE_OUT})
      for (auto [number, entry] : llvm::enumerate(model.entries))
        addPorts(kind, entry, number);
    model.stateCount = states.size();
    for (auto [number, entry] : llvm::enumerate(model.entries)) {
      for (ScheduleOp plan : findPlans(entry.schedule)) {
        sharePorts(entry.schedule.front(), plan.front());
        addTemporaries(plan, number);
      }
    }
  }

  DenseMap<Value, uint32_t> indices;

private:
  void add(const Model::Slot &slot) {
    if (indices.try_emplace(slot.value, model.slots.size()).second)
      model.slots.push_back(slot);
  }

  void addPorts(nn_slot_kind kind, Model::Entry &entry, uint32_t number) {
    ScheduleOp schedule = entry.schedule;
    StateKeys keys(schedule);
    bool isRead = kind == NN_SLOT_INPUT || kind == NN_SLOT_STATE_IN,
         isState = kind >= NN_SLOT_STATE_IN;
    uint32_t first = model.slots.size(), count = 0;
    for (auto [i, key] :
         llvm::enumerate(isRead ? keys.arguments : keys.results)) {
      if (key.empty() == isState)
        continue;
      Model::Slot slot =
          isRead
              ? makePort(schedule.getArgument(i), kind,
                         function_interface_impl::getArgAttrs(schedule, i))
              : makePort(schedule.front().back().getOperand(i), kind,
                         function_interface_impl::getResultAttrs(schedule, i));
      slot.entry = number;
      slot.index = isState
                       ? states.try_emplace(key, states.size()).first->second
                       : count++;
      for (size_t tie = 1; tie < slot.tiedAxes.size(); tie += 3)
        slot.tiedAxes[tie] =
            indices.at(schedule.getArgument(slot.tiedAxes[tie]));
      add(slot);
    }
    if (!isState) {
      (isRead ? entry.firstInput : entry.firstOutput) = first;
      (isRead ? entry.inputCount : entry.outputCount) = count;
    }
  }

  void sharePorts(Block &first, Block &other) {
    auto share = [&](ValueRange ports, ValueRange same) {
      for (auto [port, value] : llvm::zip(ports, same))
        indices.try_emplace(value, indices.lookup(port));
    };
    share(first.getArguments(), other.getArguments());
    share(first.back().getOperands(), other.back().getOperands());
  }

  void addTemporaries(ScheduleOp schedule, uint32_t number) {
    schedule.walk([&](StepOp step) {
      for (auto [i, result] : llvm::enumerate(step.getResults()))
        add({.value = result,
             .kind = NN_SLOT_TEMPORARY,
             .arenaOffset = (*step.getOffsets())[i],
             .flags = step.getResident() && (*step.getResident())[i]
                          ? NN_SLOT_DEVICE_RESIDENT
                          : 0U,
             .entry = number});
    });
    schedule.walk([&](ControlFlowOp op) {
      for (Value passed :
           llvm::concat<Value>(ValueRange(op->getRegion(0).getArguments()),
                               ValueRange(op->getResults())))
        add({.value = passed,
             .kind = NN_SLOT_TEMPORARY,
             .flags = NN_SLOT_OWN_MEMORY,
             .entry = number});
    });
  }

  Model &model;
  llvm::StringMap<uint32_t> states;
};

class StepReader {
public:
  StepReader(Model &model, ModuleOp module)
      : model(model), slots(SlotReader(model).indices), regions(module) {
    SymbolTable functions(model.code);
    for (auto op : model.code.getOps<cpu::ExportOp>())
      if (functions.lookup<LLVM::LLVMFuncOp>(op.getFunction()) &&
          (!op.getShapeFunction() ||
           functions.lookup<LLVM::LLVMFuncOp>(*op.getShapeFunction())))
        exports[{op.getSource(), op.getIsa()}] = op;
  }

  LogicalResult readEntry(Model::Entry &entry) {
    entry.firstStep = model.steps.size();
    for (ScheduleOp plan : findPlans(entry.schedule)) {
      if (entry.plans.size() == NN_MAX_PLANS)
        return plan.emitOpError() << "is one more than the " << NN_MAX_PLANS
                                  << " plans that an entry may have";
      if (failed(readBlock(plan.front(), entry.plans.emplace_back())))
        return failure();
    }
    entry.stepCount = model.steps.size() - entry.firstStep;
    return success();
  }

private:
  SmallVector<uint32_t> findSlots(ValueRange values) const {
    return llvm::map_to_vector(values,
                               [&](Value value) { return slots.at(value); });
  }

  LogicalResult readBlock(Block &block, Model::Block &range) {
    range.firstStep = model.steps.size();
    for (Operation &op : block.without_terminator()) {
      // Its place comes before those of its blocks' steps.
      size_t index = model.steps.size();
      model.steps.emplace_back();
      Model::Step step;
      step.inputs = findSlots(op.getOperands());
      step.outputs = findSlots(op.getResults());
      if (failed(isa<StepOp>(op) ? readRegion(cast<StepOp>(op), step)
                                 : readControl(op, step)))
        return failure();
      model.steps[index] = std::move(step);
    }
    range.stepCount = model.steps.size() - range.firstStep;
    return success();
  }

  LogicalResult readControl(Operation &op, Model::Step &step) {
    auto loop = dyn_cast<LoopOp>(op);
    step.kind = loop ? NN_STEP_LOOP : NN_STEP_BRANCH;
    step.flags = loop && loop.getBounded() ? NN_STEP_BOUNDED : 0;
    step.ops = {op.getName().getStringRef()};
    for (Region &region : op.getRegions()) {
      step.blocks.push_back(
          {.arguments = findSlots(region.getArguments()),
           .yields = findSlots(region.front().back().getOperands())});
      if (failed(readBlock(region.front(), step.blocks.back())))
        return failure();
    }
    return success();
  }

  LogicalResult readRegion(StepOp op, Model::Step &step) {
    RegionOp region = step.region = getRegion(op, regions);
    step.flags = op->hasAttr(kOverlapsAttr) ? NN_STEP_OVERLAPS : 0;
    for (auto [index, device] : llvm::enumerate(model.devices))
      if (device.getName() == region.getDevice())
        step.device = index;
    for (Operation &member : llvm::make_filter_range(region.front(), isPlaced))
      step.ops.push_back(member.getName().getStringRef());
    if (getCustomOp(region)) {
      if (step.device == NN_CPU_DEVICE)
        return region.emitOpError(
            "holds a custom op, which the CPU cannot run");
      return success();
    }
    for (const cpu::Isa *isa : model.isas) {
      step.code.push_back(exports.lookup({region.getName(), isa->name}));
      if (!step.code.back())
        return region.emitOpError() << "has no LLVM code for " << isa->name;
    }
    return success();
  }

  Model &model;
  DenseMap<Value, uint32_t> slots;
  SymbolTable regions;
  DenseMap<std::pair<StringRef, StringRef>, cpu::ExportOp> exports;
};
} // namespace

FailureOr<Model> Model::read(ModuleOp module, StringRef name) {
  if (failed(checkName(module.getLoc(), name)))
    return failure();
  Model model;
  model.name = name;
  for (auto schedule : findEntries<ScheduleOp>(module)) {
    if (llvm::any_of(model.entries, [&](const Entry &entry) {
          return entry.name == getEntryName(schedule);
        }))
      return emitError(module.getLoc())
             << "two entries are named '" << getEntryName(schedule)
             << "'; name each file as ENTRY=MODEL";
    model.entries.push_back({schedule, getEntryName(schedule)});
  }
  StringAttr triple;
  for (ModuleOp nested : module.getOps<ModuleOp>()) {
    model.code = nested;
    triple = nested->getAttrOfType<StringAttr>(cpu::kTripleAttr);
  }
  if (model.entries.empty() || !triple ||
      llvm::any_of(module.getOps<ScheduleOp>(),
                   [](ScheduleOp plan) { return !plan.getArenaBytes(); }))
    return emitError(module.getLoc(),
                     "the model needs nn-opt --nn-pipeline to run first");
  model.triple = llvm::Triple(triple.getValue());
  auto isas = cpu::getIsas(model.code);
  if (failed(isas))
    return failure();
  model.isas = *isas;
  model.devices = llvm::to_vector(module.getOps<DeviceOp>());
  StepReader reader(model, module);
  for (Entry &entry : model.entries)
    if (failed(reader.readEntry(entry)))
      return failure();
  return model;
}

uint32_t Model::getAbiVersion(bool hasWeightsFile) const {
  int64_t unpaired = 0;
  bool hasDynamicState = false;
  for (const Slot &slot : slots) {
    if (slot.kind < NN_SLOT_STATE_IN)
      continue;
    unpaired += slot.kind == NN_SLOT_STATE_IN ? 1 : -1;
    hasDynamicState |= !dimsOf(slot.value).isStatic();
  }
  bool isOneList =
      entries.size() == 1 && entries.front().plans.size() == 1 &&
      llvm::none_of(steps,
                    [](const Step &step) { return step.kind || step.flags; }) &&
      llvm::none_of(devices, [](DeviceOp device) {
        return device->hasAttr(kOptionalAttr);
      });
  if (!isOneList || hasDynamicState || unpaired != 0)
    return 4;
  return hasWeightsFile ? 3 : 2;
}
