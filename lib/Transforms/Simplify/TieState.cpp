#include "Ports.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Utils/GraphBuilder.h"
#include "nn/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace nn {
#define GEN_PASS_DEF_TIESTATE
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

namespace {
/// What one entry has of a state.
struct Use {
  Value getValue() const { return argument ? Value(argument) : result->get(); }

  BlockArgument argument;
  OpOperand *result = nullptr;
};

using State = llvm::MapVector<func::FuncOp, Use>;
} // namespace

/// Null unless the next value is the last one with more joined on.
static ConcatOp findAppend(const Use &use) {
  auto concat = use.argument && use.result
                    ? use.result->get().getDefiningOp<ConcatOp>()
                    : nullptr;
  return concat && concat.getInputs().size() > 1 &&
                 concat.getInputs()[0] == use.argument &&
                 !dimsOf(use.argument)[concat.getAxis()].isStatic()
             ? concat
             : nullptr;
}

static LogicalResult checkTypes(StringRef name, const State &state) {
  Value first = state.front().second.getValue();
  for (const Use &use : llvm::make_second_range(state))
    for (Value other :
         {Value(use.argument), use.result ? use.result->get() : Value()})
      if (other &&
          (elementTypeOf(other) != elementTypeOf(first) ||
           failed(verifyCompatibleShape(shapeOf(other), shapeOf(first)))))
        return emitError(UnknownLoc::get(other.getContext()))
               << "--state: '" << name << "' cannot be both "
               << elementTypeOf(first) << " " << formatList(shapeOf(first))
               << " and " << elementTypeOf(other) << " "
               << formatList(shapeOf(other));
  return success();
}

static StringRef getDimName(func::FuncOp entry, unsigned argument,
                            size_t axis) {
  auto names = entry.getArgAttrOfType<ArrayAttr>(argument, kDimNamesAttr);
  auto name = names && axis < names.size() ? dyn_cast<StringAttr>(names[axis])
                                           : nullptr;
  return name ? name.getValue() : "";
}

/// The input and axis whose size an axis of the state starts with: one of the
/// same name, or for an axis without one the first input's batch.
static std::optional<std::array<int64_t, 2>> findSource(func::FuncOp entry,
                                                        const StateKeys &keys,
                                                        const Use &use,
                                                        int64_t axis) {
  Dim own = dimsOf(use.argument)[axis];
  // A sum with its own size, as of a window that slides, is no batch.
  Dim next = use.result ? dimsOf(use.result->get())[axis] : own;
  bool changes = false;
  if (next != own && next != broadcastDim(own, next))
    next.forEachSymbol(
        [&](const Atom *symbol) { changes |= symbol == own.getSymbol(); });
  StringRef name = getDimName(entry, use.argument.getArgNumber(), axis);
  for (BlockArgument input : entry.getArguments())
    for (int64_t other : llvm::seq(rankOf(input)))
      if (keys.arguments[input.getArgNumber()].empty() &&
          (name.empty()
               ? !changes
               : name == getDimName(entry, input.getArgNumber(), other)))
        return std::array<int64_t, 2>{input.getArgNumber(), other};
  return std::nullopt;
}

/// `order` has the axes as the state holds them.
static void tieAxes(func::FuncOp entry, const StateKeys &keys, const Use &use,
                    ArrayRef<int64_t> order, bool grows) {
  Shape triples;
  for (auto [place, axis] : llvm::drop_begin(llvm::enumerate(order), grows))
    if (!dimsOf(use.argument)[axis].isStatic())
      if (auto source = findSource(entry, keys, use, axis))
        triples.append(
            {static_cast<int64_t>(place), (*source)[0], (*source)[1]});
  if (!triples.empty())
    entry.setArgAttr(use.argument.getArgNumber(), kTiedAxesAttr,
                     DenseI64ArrayAttr::get(entry.getContext(), triples));
}

static void holdInOrder(func::FuncOp entry, Use use, ArrayRef<int64_t> order) {
  Attribute unit = UnitAttr::get(entry.getContext());
  Shape back = invertPermutationVector(order);
  ConcatOp append = findAppend(use);
  if (append && std::cmp_not_equal(append.getAxis(), order[0]))
    append = nullptr;
  if (BlockArgument held = use.argument) {
    GraphBuilder b(held.getLoc(), OpBuilder::atBlockBegin(&entry.front()));
    auto uses = llvm::to_vector(llvm::make_pointer_range(held.getUses()));
    held.setType(
        getTensorType(applyPermutation(ArrayRef<Dim>(dimsOf(held)), order),
                      elementTypeOf(held)));
    Value asBefore = b.transpose(held, back);
    for (OpOperand *operand : uses)
      operand->set(asBefore);
    entry.setArgAttr(held.getArgNumber(), kGrowsAttr, unit);
    entry.removeArgAttr(held.getArgNumber(), kDimNamesAttr);
  }
  if (!use.result)
    return;
  unsigned result = use.result->getOperandNumber();
  entry.setResultAttr(result, kGrowsAttr, unit);
  entry.removeResultAttr(result,
                         StringAttr::get(entry.getContext(), kDimNamesAttr));
  if (!append)
    return use.result->set(GraphBuilder(use.result->getOwner())
                               .transpose(use.result->get(), order));
  GraphBuilder b(append);
  Value fresh =
      b.transpose(b.concat(append.getInputs().drop_front(), order[0]), order);
  append.replaceAllUsesWith(b.reshape(
      b.transpose(b.concat({use.argument, fresh}, 0), back), dimsOf(append)));
  use.result->set(fresh);
  entry.setResultAttr(result, kAppendsAttr, unit);
}

namespace {
struct TieState : nn::impl::TieStateBase<TieState> {
  using Base::Base;

  /// Finds the states of one option, and marks their ports.
  LogicalResult mark(StringRef tie, std::map<std::string, State> &states) {
    auto fail = [&] {
      return emitError(getOperation().getLoc()) << "--state " << tie << ": ";
    };
    auto [input, output] = tie.split('=');
    if (input.empty() || output.empty() || input.count('*') > 1 ||
        input.count('*') != output.count('*'))
      return fail()
             << "it must be INPUT=OUTPUT, with one * in both or in neither";
    auto entries = findEntries<func::FuncOp>(getOperation());
    std::map<StringRef, State> found;
    for (func::FuncOp entry : entries)
      for (BlockArgument argument : entry.getArguments())
        if (auto text =
                matchPort(input, entry.getArgAttrDict(argument.getArgNumber())))
          found[*text][entry].argument = argument;
    if (found.empty())
      return fail() << "no input is named '" << input << "'";
    for (func::FuncOp entry : entries)
      for (OpOperand &result : entry.front().back().getOpOperands())
        if (auto text = matchPort(
                output, entry.getResultAttrDict(result.getOperandNumber()));
            text && found.contains(*text))
          found[*text][entry].result = &result;

    for (auto &[text, state] : found) {
      auto name = StringAttr::get(&getContext(), fillWildcard(input, text));
      if (llvm::none_of(state,
                        [](const auto &use) { return use.second.result; }))
        return fail() << "no output is named '" << fillWildcard(output, text)
                      << "'";
      for (auto [entry, use] : state) {
        if ((use.argument &&
             (entry.getArgAttr(use.argument.getArgNumber(), kStateAttr) ||
              entry.getArgAttr(use.argument.getArgNumber(),
                               kInitialValueAttr))) ||
            (use.result &&
             entry.getResultAttr(use.result->getOperandNumber(), kStateAttr)))
          return fail() << "'" << name.getValue()
                        << "' or its next value is a state already";
        if (use.argument)
          entry.setArgAttr(use.argument.getArgNumber(), kStateAttr, name);
        if (use.result)
          entry.setResultAttr(use.result->getOperandNumber(), kStateAttr, name);
      }
      if (failed(checkTypes(name, state)))
        return failure();
      states[name.str()] = state;
    }
    return success();
  }

  void runOnOperation() override {
    std::map<std::string, State> states;
    for (const std::string &tie : ties)
      if (failed(mark(tie, states)))
        return signalPassFailure();
    if (states.empty())
      return;
    DenseMap<Operation *, StateKeys> keys;
    auto entries = findEntries<func::FuncOp>(getOperation());
    for (func::FuncOp entry : entries)
      keys.try_emplace(entry, entry);
    for (const State &state : llvm::make_second_range(states))
      layOut(state, keys);
    for (func::FuncOp entry : entries) {
      dropUnchanged(entry);
      updateType(entry);
    }
  }

  static void layOut(const State &state,
                     const DenseMap<Operation *, StateKeys> &keys) {
    Shape order =
        llvm::to_vector(llvm::seq(rankOf(state.front().second.getValue())));
    ConcatOp append;
    for (const Use &use : llvm::make_second_range(state))
      append = append ? append : findAppend(use);
    if (append)
      std::rotate(order.begin(), &order[append.getAxis()],
                  &order[append.getAxis()] + 1);
    for (const auto &[entry, use] : state) {
      if (use.argument)
        tieAxes(entry, keys.at(entry), use, order, bool(append));
      if (append)
        holdInOrder(entry, use, order);
    }
  }

  /// A state that an entry gives back as it got it needs no copy.
  static void dropUnchanged(func::FuncOp entry) {
    Operation &terminator = entry.front().back();
    for (unsigned i = entry.getNumResults();
         i-- > 0 && entry.getNumResults() > 1;) {
      auto argument = dyn_cast<BlockArgument>(terminator.getOperand(i));
      Attribute key = entry.getResultAttr(i, kStateAttr);
      if (!argument || !key ||
          key != entry.getArgAttr(argument.getArgNumber(), kStateAttr) ||
          entry.getResultAttr(i, kAppendsAttr))
        continue;
      terminator.eraseOperand(i);
      (void)entry.eraseResult(i);
    }
  }
};
} // namespace
