// A loop becomes the first of these that it can:
//
// 1. If it carries a sequence for a few iterations, ops of its own for each
// iteration.
//    That keeps each tensor's sizes, and its elements if they are constant.
// 2. An `nn.loop`, which carries each sequence packed. It is built again
//    whenever an iteration adds a tensor that the sequence's layout does not
//    cover.
// 3. If it carries what cannot be packed, again ops for each iteration.

#include "Loop.h"

#include "Sequence.h"

#include "nn/Builders/Movement.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::onnx {

constexpr int64_t kFewIterations = 16, kMaxUnrolledIterations = 4096;

static bool isAlwaysTrue(Value condition) {
  return readConstant(condition) == SmallVector<double>{1};
}

namespace {
class LoopLowering {
public:
  LoopLowering(Node &node, Value limit, Value condition,
               ArrayRef<Operand> initial, OperandLoopBody body)
      : node(node), limit(limit), condition(condition), initial(initial),
        body(body), layouts(initial.size()) {
    // Exporters write the greatest integer of a type for "no limit".
    if (std::optional<Dims> known = getKnownElements(limit);
        known && known->front().getStatic() < kMaxDimension)
      trips = maxOf(known->front(), 0);
  }

  FailureOr<Operands> build() {
    Outcome outcome;
    if (!llvm::all_of(initial, [](const Operand &x) { return !!x.tensor; }))
      outcome =
          attempt([&](GraphBuilder &b) { return unroll(b, kFewIterations); });
    widenLayouts(initial);
    while (!outcome && llvm::none_of(layouts, std::mem_fn(&Layout::isMixed)))
      outcome = attempt([&](GraphBuilder &b) { return buildRolled(b); });
    if (!outcome)
      outcome = unroll(node, kMaxUnrolledIterations);
    if (outcome)
      return *outcome;
    return node.refuse() << "a loop that carries an empty optional, or a "
                         << "sequence of several ranks, must make a number of "
                         << "passes that is known at compile time, from 1 to "
                         << kMaxUnrolledIterations;
  }

private:
  /// Nothing if the loop must be built in another way.
  using Outcome = std::optional<FailureOr<Operands>>;

  /// Keeps the ops only if they lead to results.
  Outcome attempt(function_ref<Outcome(GraphBuilder &)> make) {
    Outcome outcome;
    FailureOr<Branch> ops = buildBranch(node, [&](GraphBuilder &b) {
      outcome = make(b);
      return Values();
    });
    if (failed(ops))
      return FailureOr<Operands>();
    if (outcome && succeeded(*outcome))
      inlineBranch(node, std::move(*ops));
    return outcome;
  }

  Value shouldContinue(GraphBuilder &b, Value counter, Value wish) const {
    return b.make<AndOp>(b.compare(counter, Comparison::Less, limit),
                         b.reshape(wish, {}));
  }

  Outcome unroll(GraphBuilder &b, int64_t maxIterations) {
    OperandIteration last{condition, Operands(initial)};
    std::vector<Values> stacks;
    for (int64_t number = 0;; ++number) {
      Value counter = b.integers(b.getI64Type(), {}, number);
      auto known =
          readConstant(shouldContinue(b, counter, last.shouldContinue));
      if (known && known->front() == 0 && number > 0)
        break;
      if (!known || known->front() == 0 || number == maxIterations)
        return std::nullopt;
      FailureOr<OperandIteration> next = body(b, counter, last.carried);
      if (failed(next))
        return FailureOr<Operands>();
      last = *next;
      stacks.resize(last.items.size());
      for (auto [rows, item] : llvm::zip(stacks, last.items))
        rows.push_back(insertAxis(b, item, 0));
    }
    for (const Values &rows : stacks)
      last.carried.push_back(b.concat(rows, 0));
    return last.carried;
  }

  /// Whether any layout did not yet cover what is carried.
  bool widenLayouts(ArrayRef<Operand> carried) {
    SmallVector<Layout, 1> before = layouts;
    for (auto [layout, first, next] : llvm::zip(layouts, initial, carried)) {
      if (first.sequence && next.sequence)
        layout.include(next.sequence->getLayout());
      else if (!first.tensor || !next.tensor)
        layout.isMixed = true;
    }
    return layouts != before;
  }

  /// A sequence that stays empty needs no tensor.
  Values pack(GraphBuilder &b, Value counter, ArrayRef<Operand> carried) const {
    Values tensors{counter};
    for (auto [operand, layout] : llvm::zip(carried, layouts)) {
      if (operand.tensor) {
        tensors.push_back(operand.tensor);
      } else if (layout.element) {
        Part whole = operand.sequence->getParts().empty()
                         ? packParts(b, {}, layout)
                         : operand.sequence->pack(b).value_or(Value());
        tensors.append({whole.elements, whole.table});
      }
    }
    return tensors;
  }

  /// Takes what it needs from the front of `tensors`. A sequence gets the
  /// length that `lengths` has for it, if that is known.
  Operands unpack(GraphBuilder &b, ArrayRef<Value> &tensors,
                  const Dims &lengths = {}) const {
    Operands carried(initial);
    for (auto [index, operand, layout] : llvm::enumerate(carried, layouts)) {
      if (operand.tensor) {
        operand = tensors.consume_front();
      } else if (layout.element) {
        Value elements = tensors.consume_front(),
              table = tensors.consume_front();
        if (index < lengths.size() && lengths[index].isKnown())
          table = b.reshape(table, {lengths[index], dimsOf(table)[1]});
        operand = Sequence::make(b, Part(elements, table, layout.shape));
      }
    }
    return carried;
  }

  /// Each sequence's last length, where all iterations add the same to it.
  Dims predictLengths(ArrayRef<Operand> before, ArrayRef<Operand> after) const {
    Dims lengths(initial.size(), ShapedType::kDynamic);
    for (auto [length, first, x, y] :
         llvm::zip(lengths, initial, before, after))
      if (first.sequence)
        if (Dim growth = y.sequence->getLength() - x.sequence->getLength();
            growth.isStatic())
          length = first.sequence->getLength() + growth * *trips;
    return lengths;
  }

  Outcome buildRolled(GraphBuilder &outer) {
    bool hasWidened = false, makesAllTrips = false;
    Dims lengths;
    auto buildIteration = [&](GraphBuilder &b,
                              ValueRange arguments) -> FailureOr<Iteration> {
      Values copies(arguments);
      ArrayRef<Value> tensors = copies;
      Value counter = tensors.consume_front();
      Operands carried = unpack(b, tensors);
      FailureOr<OperandIteration> next = body(b, counter, carried);
      hasWidened = succeeded(next) && widenLayouts(next->carried);
      if (failed(next) || hasWidened ||
          failed(checkRanksAreKept(node, carried, next->carried)))
        return failure();
      makesAllTrips = trips && isAlwaysTrue(condition) &&
                      isAlwaysTrue(next->shouldContinue);
      lengths = makesAllTrips ? predictLengths(carried, next->carried) : Dims();
      counter = b.make<AddOp>(counter, b.like(counter, 1));
      return Iteration{shouldContinue(b, counter, next->shouldContinue),
                       pack(b, counter, next->carried), next->items};
    };
    Value zero = outer.integers(outer.getI64Type(), {}, 0);
    Values start = pack(outer, zero, initial);
    FailureOr<Values> results =
        buildLoop(outer, shouldContinue(outer, zero, condition), start,
                  /*isBounded=*/trips.has_value(), buildIteration);
    if (failed(results))
      return hasWidened ? Outcome() : FailureOr<Operands>();
    ArrayRef<Value> tensors = ArrayRef(*results).drop_front();
    Operands outputs = unpack(outer, tensors, lengths);
    for (Value stack : tensors)
      outputs.push_back(
          makesAllTrips ? outer.reshape(stack, Dims{*trips}.join(
                                                   dimsOf(stack).dropFront()))
                        : stack);
    return outputs;
  }

  Node &node;
  Value limit, condition;
  ArrayRef<Operand> initial;
  OperandLoopBody body;
  std::optional<Dim> trips;
  /// For each carried value that is a sequence.
  SmallVector<Layout, 1> layouts;
};
} // namespace

LogicalResult checkRanksAreKept(Node &node, ArrayRef<Operand> before,
                                ArrayRef<Operand> after) {
  for (auto [x, y] : llvm::zip(before, after))
    if (x.tensor && y.tensor && rankOf(x.tensor) != rankOf(y.tensor))
      return node.refuse() << "a carried value must keep its rank, but "
                           << formatList(dimsOf(x.tensor)) << " becomes "
                           << formatList(dimsOf(y.tensor));
  return success();
}

FailureOr<Operands> buildOperandLoop(Node &node, Value limit, Value condition,
                                     ArrayRef<Operand> initial,
                                     OperandLoopBody body) {
  if (node.hasFailed())
    return failure();
  return LoopLowering(node, limit, condition, initial, body).build();
}

} // namespace nn::onnx
