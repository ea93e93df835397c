#include "Dependencies.h"
#include "Steps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace nn;

static RegionOp outline(OpBuilder b, const Step &step,
                        const Dependencies &dependencies, const Twine &name,
                        StringRef device) {
  Location loc = step.ops.front()->getLoc();
  auto region = RegionOp::create(
      b, loc, name.str(),
      b.getFunctionType(ValueRange(step.inputs), ValueRange(step.outputs)),
      device, ArrayAttr(), ArrayAttr());
  b.setInsertionPointToEnd(region.addEntryBlock());
  IRMapping inside;
  inside.map(step.inputs, region.getArguments());
  auto copy = [&](Operation *op) {
    for (Value operand : Dependencies::getReads(op))
      if (!inside.contains(operand))
        b.clone(*operand.getDefiningOp(), inside);
    b.clone(*op, inside);
  };
  Symbols bound = getBareSymbols(region.getArgumentTypes());
  auto bind = [&](const Atom *symbol) {
    if (SizeOp size = dependencies.getSizeOp(symbol);
        size && bound.insert(symbol))
      copy(size);
  };
  for (Value input : step.inputs)
    for (Dim size : dimsOf(input))
      size.forEachSymbol(bind);
  for (Operation *op : step.ops) {
    llvm::for_each(getUsedSymbols(op), bind);
    copy(op);
  }
  YieldOp::create(b, loc, llvm::map_to_vector(step.outputs, [&](Value output) {
                    return inside.lookup(output);
                  }));
  return region;
}

static void declare(OpBuilder b, Location loc, const Device &device) {
  NamedAttrList options;
  for (const auto &[key, value] : device.options)
    options.append(key, b.getStringAttr(value));
  DeviceOp::create(b, loc, device.name, device.driver,
                   options.getDictionary(b.getContext()));
}

void nn::outlineSteps(func::FuncOp function, ArrayRef<Step> steps,
                      const Machine &machine) {
  auto module = function->getParentOfType<ModuleOp>();
  for (auto [index, device] : llvm::enumerate(machine.devices))
    if (llvm::any_of(steps,
                     [&](const Step &step) { return step.device == index; }) &&
        llvm::none_of(module.getOps<DeviceOp>(), [&](DeviceOp known) {
          return known.getName() == device.name;
        }))
      declare(OpBuilder(function), function.getLoc(), device);

  size_t earlierRegions = llvm::range_size(module.getOps<RegionOp>());
  Operation *terminator = function.front().getTerminator();
  OpBuilder b(terminator);
  IRMapping results;
  Dependencies dependencies(function.front());
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return results.lookupOrDefault(value); });
  };
  for (auto [index, step] : llvm::enumerate(steps)) {
    RegionOp region = outline(OpBuilder(function), step, dependencies,
                              "region" + Twine(earlierRegions + index),
                              machine.getName(step.device));
    auto call = StepOp::create(b, region.getLoc(), region.getResultTypes(),
                               region.getName(), lookUp(step.inputs),
                               DenseI64ArrayAttr(), DenseBoolArrayAttr());
    results.map(step.outputs, call.getResults());
  }
  terminator->setOperands(lookUp(terminator->getOperands()));
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (!isa<StepOp, func::ReturnOp>(op))
      op.erase();
}
