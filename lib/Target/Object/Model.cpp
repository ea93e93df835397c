#include "Model.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

static Model::Slot makePort(Value value, nn_slot_kind kind, uint32_t index,
                            ArrayRef<NamedAttribute> attributes) {
  NamedAttrList list(attributes);
  auto text = [&](StringRef key) {
    auto name = dyn_cast_if_present<StringAttr>(list.get(key));
    return name ? name.getValue() : "";
  };
  auto initial = dyn_cast_if_present<ElementsAttr>(list.get(kInitialValueAttr));
  return {value,
          kind,
          index,
          text(kNameAttr),
          text(kSignatureNameAttr),
          kind == NN_SLOT_STATE_IN && !isZeroSplat(initial) ? initial
                                                            : nullptr};
}

static DenseMap<Value, uint32_t> readSlots(Model &model) {
  DenseMap<Value, uint32_t> indices;
  auto add = [&](const Model::Slot &slot) {
    if (indices.try_emplace(slot.value, model.slots.size()).second)
      model.slots.push_back(slot);
  };
  ScheduleOp schedule = model.schedule;
  auto addArguments = [&](nn_slot_kind kind, unsigned begin, unsigned end) {
    for (unsigned i = begin; i < end; ++i)
      add(makePort(schedule.getArgument(i), kind, i - begin,
                   function_interface_impl::getArgAttrs(schedule, i)));
  };
  auto addResults = [&](nn_slot_kind kind, unsigned begin, unsigned end) {
    for (unsigned i = begin; i < end; ++i)
      add(makePort(schedule.front().back().getOperand(i), kind, i - begin,
                   function_interface_impl::getResultAttrs(schedule, i)));
  };
  unsigned states = model.stateCount = countStates(schedule);
  unsigned inputs = schedule.getNumArguments() - states;
  unsigned outputs = schedule.getNumResults() - states;
  addArguments(NN_SLOT_INPUT, 0, inputs);
  addResults(NN_SLOT_OUTPUT, 0, outputs);
  addArguments(NN_SLOT_STATE_IN, inputs, inputs + states);
  addResults(NN_SLOT_STATE_OUT, outputs, outputs + states);
  for (StepOp step : schedule.getOps<StepOp>())
    for (auto [i, result] : llvm::enumerate(step.getResults()))
      add({.value = result,
           .kind = NN_SLOT_TEMPORARY,
           .arenaOffset = (*step.getOffsets())[i],
           .isResident = step.getResident() && (*step.getResident())[i]});
  return indices;
}

static LogicalResult readSteps(Model &model, ModuleOp module) {
  DenseMap<Value, uint32_t> slots = readSlots(model);
  SymbolTable regions(module), functions(model.code);
  DenseMap<std::pair<StringRef, StringRef>, cpu::ExportOp> exports;
  for (auto op : model.code.getOps<cpu::ExportOp>())
    if (functions.lookup<LLVM::LLVMFuncOp>(op.getFunction()) &&
        (!op.getShapeFunction() ||
         functions.lookup<LLVM::LLVMFuncOp>(*op.getShapeFunction())))
      exports[{op.getSource(), op.getIsa()}] = op;

  for (StepOp op : model.schedule.getOps<StepOp>()) {
    Model::Step &step = model.steps.emplace_back();
    RegionOp region = step.region = getRegion(op, regions);
    for (auto [index, device] : llvm::enumerate(model.devices))
      if (device.getName() == region.getDevice())
        step.device = index;
    for (Value input : op.getInputs())
      step.inputs.push_back(slots[input]);
    for (Value output : op.getOutputs())
      step.outputs.push_back(slots[output]);
    for (Operation &member : llvm::make_filter_range(region.front(), isPlaced))
      step.ops.push_back(member.getName().getStringRef());
    if (getCustomOp(region)) {
      if (step.device == NN_CPU_DEVICE)
        return region.emitOpError(
            "holds a custom op, which the CPU cannot run");
      continue;
    }
    for (const cpu::Isa *isa : model.isas) {
      step.code.push_back(exports.lookup({region.getName(), isa->name}));
      if (!step.code.back())
        return region.emitOpError() << "has no LLVM code for " << isa->name;
    }
  }
  return success();
}

FailureOr<Model> Model::read(ModuleOp module, StringRef name) {
  if (failed(checkName(module.getLoc(), name)))
    return failure();
  Model model;
  model.name = name;
  model.schedule = module.lookupSymbol<ScheduleOp>(kModelFunction);
  StringAttr triple;
  for (ModuleOp nested : module.getOps<ModuleOp>()) {
    model.code = nested;
    triple = nested->getAttrOfType<StringAttr>(cpu::kTripleAttr);
  }
  if (!model.schedule || !model.schedule.getArenaBytes() || !triple)
    return emitError(module.getLoc(),
                     "the model needs nn-opt --nn-pipeline to run first");
  model.triple = llvm::Triple(triple.getValue());
  auto isas = cpu::getIsas(model.code);
  if (failed(isas))
    return failure();
  model.isas = *isas;
  model.devices = llvm::to_vector(module.getOps<DeviceOp>());
  if (failed(readSteps(model, module)))
    return failure();
  return model;
}
