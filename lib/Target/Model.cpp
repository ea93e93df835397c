#include "Model.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

static DenseMap<Value, uint32_t> readSlots(Model &model) {
  DenseMap<Value, uint32_t> indices;
  auto add = [&](const Model::Slot &slot) {
    if (indices.try_emplace(slot.value, model.slots.size()).second)
      model.slots.push_back(slot);
  };
  auto text = [](StringAttr name) { return name ? name.getValue() : ""; };
  ScheduleOp schedule = model.schedule;
  for (BlockArgument input : schedule.getArguments()) {
    uint32_t i = input.getArgNumber();
    add({input, NN_SLOT_INPUT, i,
         text(schedule.getArgAttrOfType<StringAttr>(i, kNameAttr))});
  }
  for (OpOperand &output : schedule.front().back().getOpOperands()) {
    uint32_t i = output.getOperandNumber();
    add({output.get(), NN_SLOT_OUTPUT, i,
         text(schedule.getResultAttrOfType<StringAttr>(i, kNameAttr))});
  }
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
  for (const Model::Slot &slot : model.slots)
    if (!typeOf(slot.value).hasStaticShape())
      return emitError(slot.value.getLoc())
             << "shape " << formatList(shapeOf(slot.value))
             << " is dynamic, and only static shapes can be compiled";
  SymbolTable regions(module), functions(model.code);
  DenseMap<std::pair<StringRef, StringRef>, cpu::ExportOp> exports;
  for (auto op : model.code.getOps<cpu::ExportOp>())
    if (functions.lookup<LLVM::LLVMFuncOp>(op.getFunction()))
      exports[{op.getSource(), op.getIsa()}] = op;

  for (StepOp op : model.schedule.getOps<StepOp>()) {
    Model::Step &step = model.steps.emplace_back();
    RegionOp region = getRegion(op, regions);
    for (auto [index, device] : llvm::enumerate(model.devices))
      if (device.getName() == region.getDevice())
        step.device = index;
    for (Value input : op.getInputs())
      step.inputs.push_back(slots[input]);
    for (Value output : op.getOutputs())
      step.outputs.push_back(slots[output]);
    for (GraphOp member : region.getOps<GraphOp>())
      step.ops.push_back(member->getName().getStringRef());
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
  for (DeviceOp device : model.devices)
    if (device.getDriver() != kSimDriver)
      return device.emitOpError()
             << "has the unknown driver '" << device.getDriver() << "'";
  if (failed(readSteps(model, module)))
    return failure();
  return model;
}
