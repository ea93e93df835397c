#include "Explanation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_PARTITION
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static LogicalResult checkOp(Operation *op) {
  if (!isPlaced(*op) && !isa<ConstantOp, SizeOp, YieldOp, func::ReturnOp>(op))
    return op->emitOpError("is not an op of a model's graph");
  if (isa<CustomOp>(op) && !isa<func::FuncOp>(op->getParentOp()))
    return op->emitOpError(
        "cannot be in a branch or loop, which run on the CPU");
  if (isa<CustomOp>(op) &&
      !llvm::all_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                    [](Value tensor) { return dimsOf(tensor).isStatic(); }))
    return op->emitOpError("needs static shapes; --input-shape can fix them");
  return success();
}

static FailureOr<func::FuncOp> findGraph(ModuleOp module) {
  auto function = module.lookupSymbol<func::FuncOp>(kModelFunction);
  if (!function || !llvm::hasSingleElement(module.getOps()) ||
      !function.getBody().hasOneBlock() || function.getNumResults() == 0)
    return emitError(module.getLoc())
           << "a model is a module with only the function @" << kModelFunction
           << ", of one block and with at least one output";
  if (function.getBody()
          .walk<WalkOrder::PreOrder>(
              [](Operation *op) -> WalkResult { return checkOp(op); })
          .wasInterrupted())
    return failure();
  for (BlockArgument input : function.getArguments())
    if (!isGraphTensor(input.getType()) || !isWithinLimits(shapeOf(input)))
      return emitError(input.getLoc())
             << "input " << input.getArgNumber() << " has type "
             << input.getType() << ", which a model cannot take";
  if (failed(verifyStates(function)) || failed(verifySymbols(function.front())))
    return failure();
  return function;
}

/// A step writes each output, and writes it once.
static void copyAliasedOutputs(Block &graph) {
  Operation *terminator = graph.getTerminator();
  OpBuilder b(terminator);
  DenseSet<Value> seen;
  for (OpOperand &output : terminator->getOpOperands()) {
    Value value = output.get();
    if (!isComputed(value) || !seen.insert(value).second)
      output.set(CopyOp::create(b, value.getLoc(), value.getType(), value));
  }
}

static bool isUnused(Operation *op, const Symbols &used) {
  if (auto size = dyn_cast<SizeOp>(op))
    return !used.contains(size.getSymbol().getSymbol());
  if (!isa<ControlFlowOp>(op))
    return isOpTriviallyDead(op);
  return op->use_empty() &&
         llvm::none_of(
             getBareSymbols(op->getResultTypes()),
             [&](const Atom *symbol) { return used.contains(symbol); }) &&
         !op->walk([](CheckOp) {
              return WalkResult::interrupt();
            }).wasInterrupted();
}

static void eraseUnusedOps(Block &block, Symbols &used) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isUnused(&op, used)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      eraseUnusedOps(region.front(), used);
    used.insert_range(getUsedSymbols(&op));
  }
}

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
        b.clone(*operand.getDefiningOp<ConstantOp>(), inside);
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

static void replaceBySteps(func::FuncOp function, ArrayRef<Step> steps,
                           const Machine &machine) {
  for (auto [index, device] : llvm::enumerate(machine.devices))
    if (llvm::any_of(steps,
                     [&](const Step &step) { return step.device == index; }))
      declare(OpBuilder(function), function.getLoc(), device);

  Operation *terminator = function.front().getTerminator();
  OpBuilder b(terminator);
  IRMapping results;
  Dependencies dependencies(function.front());
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return results.lookupOrDefault(value); });
  };
  for (auto [index, step] : llvm::enumerate(steps)) {
    RegionOp region =
        outline(OpBuilder(function), step, dependencies,
                "region" + Twine(index), machine.getName(step.device));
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

namespace {
struct Partition : nn::impl::PartitionBase<Partition> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  LogicalResult keepChosen(std::vector<Device> &available) {
    std::vector<Device> chosen;
    for (const std::string &name : only) {
      auto device = std::ranges::find(available, name, &Device::name);
      if (device != available.end())
        chosen.push_back(*device);
      else if (name != kCpuDevice)
        return emitError(getOperation().getLoc())
               << "there is no device '" << name << "' to use";
    }
    if (!only.empty())
      available = std::move(chosen);
    return success();
  }

  LogicalResult run() {
    Location loc = getOperation().getLoc();
    bool weighsCosts = policy == "cost";
    if (!weighsCosts && policy != "per-op")
      return emitError(loc)
             << "policy '" << policy << "' is not known (cost and per-op are)";
    auto print =
        llvm::StringSwitch<decltype(&Explanation::printText)>(explainFormat)
            .Cases({"", "text"}, &Explanation::printText)
            .Case("json", &Explanation::printJson)
            .Case("dot", &Explanation::printDot)
            .Default(nullptr);
    if (!print)
      return emitError(loc) << "the format '" << explainFormat
                            << "' is not known (text, json and dot are)";
    auto goal = llvm::StringSwitch<std::optional<Preference>>(preference)
                    .Case("fast", Preference::Fast)
                    .Case("sustained", Preference::Sustained)
                    .Case("low-power", Preference::LowPower)
                    .Default(std::nullopt);
    if (!goal)
      return emitError(loc)
             << "preference '" << preference
             << "' is not known (fast, sustained and low-power are)";
    FailureOr<Machine> machine = readDeviceFile(devices, &getContext());
    FailureOr<func::FuncOp> function = findGraph(getOperation());
    if (failed(machine) || failed(function) ||
        failed(keepChosen(machine->devices)))
      return failure();

    Block &graph = function->front();
    Symbols used;
    eraseUnusedOps(graph, used);
    copyAliasedOutputs(graph);
    FailureOr<Offers> offers = collectOffers(graph, machine->devices);
    bool usesCpu = only.empty() || llvm::is_contained(only, kCpuDevice);
    if (failed(offers) ||
        (!usesCpu && failed(withdrawCpu(*offers, *machine))) ||
        failed(applyPins(pin, keepOff, *offers, *machine, loc)))
      return failure();
    FailureOr<Placement> placement =
        weighsCosts ? placeByCost(graph, *offers, *machine, *goal)
                    : placeEachOp(*offers, *machine, *goal);
    if (failed(placement))
      return failure();
    SmallVector<Step> steps = formSteps(graph, *placement);
    if (explain || !explainFormat.empty())
      std::invoke(
          print,
          Explanation(graph, *offers, *machine, steps, *goal, weighsCosts),
          llvm::outs());
    replaceBySteps(*function, steps, *machine);

    (*function)->setAttr(kPreferenceAttr,
                         PreferenceAttr::get(&getContext(), *goal));
    return success();
  }
};
} // namespace
