#include "Blocks.h"

#include "Dependencies.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

using namespace mlir;
using namespace nn;

static ValueRange getStacks(LoopOp loop) {
  return loop.getResults().drop_front(loop.getInitial().size());
}

/// Empty if the launcher can steer the op.
static StringRef findObstacle(ControlFlowOp op, const Dependencies &outside) {
  // The launcher compares a size with a number, but not with an expression.
  auto canPass = [&](ValueRange sources, ValueRange targets) {
    for (auto [source, target] : llvm::zip(sources, targets))
      for (auto [given, wanted] : llvm::zip(dimsOf(source), dimsOf(target)))
        if (given != wanted && !wanted.isStatic() &&
            (!wanted.getSymbol() ||
             outside.isKnownBefore(wanted.getSymbol(), op)))
          return false;
    return true;
  };
  constexpr StringRef unknownSizes =
      "cannot, since only the CPU can compare the sizes that the branch or "
      "loop passes on";
  auto loop = dyn_cast<LoopOp>(*op);
  if (!loop)
    return llvm::all_of(op->getRegions(),
                        [&](Region &region) {
                          return canPass(op.getYieldedValues(region),
                                         op->getResults());
                        })
               ? StringRef()
               : unknownSizes;

  ValueRange arguments = loop.getBody().getArguments();
  ValueRange yielded = loop.getYieldedValues(loop.getBody());
  bool areItemsKnown = true;
  for (Value stack : getStacks(loop))
    for (Dim size : llvm::drop_begin(dimsOf(stack)))
      size.forEachSymbol([&](const Atom *symbol) {
        areItemsKnown &= outside.isKnownBefore(symbol, op);
      });
  if (!areItemsKnown)
    return "cannot, since only the loop itself can tell its items' sizes";
  return canPass(loop.getInitial(), arguments) && canPass(yielded, arguments) &&
                 canPass(arguments, loop.getResults())
             ? StringRef()
             : unknownSizes;
}

static void restrictWithin(Block &block, const Dependencies *outer,
                           Legality &legality) {
  Dependencies dependencies(block, outer);
  for (auto op : block.getOps<ControlFlowOp>()) {
    StringRef obstacle = findObstacle(op, dependencies);
    if (obstacle.empty()) {
      for (Region &region : op->getRegions())
        restrictWithin(region.front(), &dependencies, legality);
      continue;
    }
    op->walk([&](Operation *inner) {
      if (isPlaced(*inner))
        for (std::string &refusal : llvm::drop_end(legality[inner]))
          refusal = obstacle;
    });
  }
}

void nn::restrictBlocks(Block &graph, Legality &legality) {
  restrictWithin(graph, nullptr, legality);
}

static void keepOnCpu(Value value, PlacedGraph &plan, const Machine &machine) {
  size_t cpu = machine.devices.size();
  Operation *op = value.getDefiningOp();
  plan.placement.devices[op] = cpu;
  plan.legality[op].assign(cpu, "cannot, since it is for a branch or loop");
  plan.legality[op].emplace_back();
}

/// A loop of no passes must still give its stacks their sizes. So where items
/// have dynamic ones, the loop carries an empty stack for each, as its last
/// values. Returns the loop that does.
static LoopOp carryEmptyStacks(LoopOp loop, PlacedGraph &plan,
                               const Machine &machine) {
  if (llvm::none_of(getStacks(loop), [](Value stack) {
        return ShapedType::isDynamicShape(shapeOf(stack).drop_front());
      }))
    return loop;
  GraphBuilder b(loop);
  size_t carried = loop.getInitial().size();
  SmallVector<Value> empties;
  for (Value stack : getStacks(loop)) {
    Dims dims = dimsOf(stack);
    dims.front() = 0;
    empties.push_back(b.make<BroadcastOp>(b.like(stack, 0), dims));
    keepOnCpu(empties.back(), plan, machine);
    loop.getBody().addArgument(empties.back().getType(), loop.getLoc());
  }
  loop.getInitialMutable().append(empties);
  loop.getBody().front().getTerminator()->insertOperands(1 + carried, empties);

  SmallVector<Type> types(loop.getResultTypes());
  auto added = ValueRange(empties).getTypes();
  types.insert(types.begin() + carried, added.begin(), added.end());
  auto wider = LoopOp::create(b, types, loop->getOperands(),
                              loop->getAttrDictionary().getValue());
  wider.getBody().takeBody(loop.getBody());
  for (OpResult result : loop.getResults()) {
    size_t number = result.getResultNumber();
    result.replaceAllUsesWith(
        wider.getResult(number < carried ? number : number + empties.size()));
  }
  Refusals refusals = plan.legality.lookup(loop);
  plan.legality.erase(loop);
  plan.placement.devices.erase(loop);
  loop.erase();
  plan.legality[wider] = std::move(refusals);
  plan.placement.devices[wider] = machine.devices.size();
  return wider;
}

void nn::copyPassedValues(PlacedGraph &plan, const Machine &machine) {
  // A loop's arguments are overwritten one by one, so it cannot yield them.
  auto copyOperands = [&](Operation *user, Block *overwritten) {
    OpBuilder b(user);
    for (OpOperand &operand : user->getOpOperands()) {
      Value value = operand.get();
      if (value.getDefiningOp() ? isComputed(value)
                                : value.getParentBlock() != overwritten)
        continue;
      operand.set(CopyOp::create(b, user->getLoc(), value.getType(), value));
      keepOnCpu(operand.get(), plan, machine);
    }
  };
  plan.function.walk([&](Operation *op) {
    if (!plan.placement.isSteered(op, machine))
      return;
    if (auto loop = dyn_cast<LoopOp>(op))
      op = carryEmptyStacks(loop, plan, machine);
    copyOperands(op, nullptr);
    for (Region &region : op->getRegions())
      copyOperands(region.front().getTerminator(), &region.front());
  });
}
