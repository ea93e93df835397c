#include "Dependencies.h"
#include "Steps.h"
#include "mlir/IR/IRMapping.h"
#include "nn/Dialect/IR/Schedule.h"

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
  auto op = DeviceOp::create(b, loc, device.name, device.driver,
                             options.getDictionary(b.getContext()));
  if (device.isOptional)
    op->setAttr(kOptionalAttr, b.getUnitAttr());
}

static bool uses(const Steps &steps, size_t device) {
  return llvm::any_of(steps, [&](const Step &step) {
    return step.device == device ||
           llvm::any_of(step.blocks, [&](const Steps &block) {
             return uses(block, device);
           });
  });
}

namespace {
class Outliner {
public:
  Outliner(func::FuncOp entry, const Machine &machine)
      : entry(entry), machine(machine) {
    for (RegionOp region : entry->getBlock()->getOps<RegionOp>()) {
      earlier[{region.getLoc(), region.getFunctionType()}].push_back(region);
      ++regionCount;
    }
  }

  void addSteps(Block &block, const Steps &steps, const Dependencies *outer) {
    Dependencies dependencies(block, outer);
    OpBuilder b(block.getTerminator());
    for (const Step &step : steps) {
      if (step.blocks.empty()) {
        addCall(b, step, dependencies);
        continue;
      }
      Operation *control = step.ops.front();
      control->moveBefore(block.getTerminator());
      steered.insert(control);
      for (auto [region, inner] : llvm::zip(control->getRegions(), step.blocks))
        addSteps(region.front(), inner, &dependencies);
    }
  }

  /// Only now, since later steps are outlined from the ops as they were.
  void removeOps(Block &graph) {
    for (auto [old, fresh] : results)
      old.replaceAllUsesWith(fresh);
    eraseOps(graph);
  }

private:
  void addCall(OpBuilder &b, const Step &step,
               const Dependencies &dependencies) {
    RegionOp region = share(outline(OpBuilder(entry), step, dependencies,
                                    "region" + Twine(regionCount),
                                    machine.getName(step.device)));
    auto call = StepOp::create(b, region.getLoc(), region.getResultTypes(),
                               region.getName(), step.inputs,
                               DenseI64ArrayAttr(), DenseBoolArrayAttr());
    if (step.overlaps)
      call->setAttr(kOverlapsAttr, b.getUnitAttr());
    llvm::append_range(results, llvm::zip(step.outputs, call.getResults()));
  }

  RegionOp share(RegionOp region) {
    for (RegionOp known :
         earlier.lookup({region.getLoc(), region.getFunctionType()}))
      if (known.getDevice() == region.getDevice() &&
          OperationEquivalence::isRegionEquivalentTo(
              &known.getBody(), &region.getBody(),
              OperationEquivalence::None)) {
        region.erase();
        return known;
      }
    ++regionCount;
    return region;
  }

  void eraseOps(Block &block) {
    for (Operation &op :
         llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(block)))) {
      if (steered.contains(&op))
        for (Region &region : op.getRegions())
          eraseOps(region.front());
      else if (!isa<StepOp>(op))
        op.erase();
    }
  }

  func::FuncOp entry;
  const Machine &machine;
  DenseMap<std::pair<Location, Type>, SmallVector<RegionOp, 1>> earlier;
  size_t regionCount = 0;
  DenseSet<Operation *> steered;
  SmallVector<std::tuple<Value, Value>> results;
};
} // namespace

void nn::outlineSteps(func::FuncOp function, func::FuncOp entry,
                      const Steps &steps, const Machine &machine) {
  for (auto [index, device] : llvm::enumerate(machine.devices))
    if (uses(steps, index) &&
        llvm::none_of(
            entry->getBlock()->getOps<DeviceOp>(),
            [&](DeviceOp known) { return known.getName() == device.name; }))
      declare(OpBuilder(entry), entry.getLoc(), device);
  Outliner outliner(entry, machine);
  outliner.addSteps(function.front(), steps, nullptr);
  outliner.removeOps(function.front());
}
