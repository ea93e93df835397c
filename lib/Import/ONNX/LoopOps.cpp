// Loop and Scan.

#include "Indices.h"
#include "OpTable.h"
#include "RunTimeAxes.h"
#include "Scope.h"

#include "nn/Dialect/ControlFlow.h"
#include "nn/Dialect/Decompose.h"
#include "nn/Dialect/Symbols.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nn::onnx {

/// One pass through a body, whose first outputs take the place of `carried`.
static FailureOr<Values> importPass(Node &node, GraphBuilder &b,
                                    const proto::Graph &body,
                                    ValueRange arguments, ValueRange carried,
                                    size_t firstCarried = 0) {
  if (b.hasFailed())
    return failure();
  FailureOr<Operands> outputs =
      Scope(node.getScope(), body).import(b, Operands(arguments));
  if (failed(outputs))
    return failure();
  Values tensors(llvm::map_range(*outputs, std::mem_fn(&Operand::tensor)));
  if (llvm::is_contained(tensors, Value()))
    return node.refuse() << "the body must give tensors";
  for (auto [before, after] :
       llvm::zip(carried, ArrayRef(tensors).drop_front(firstCarried)))
    if (rankOf(before) != rankOf(after))
      return node.refuse() << "a carried value must keep its rank, but "
                           << formatList(dimsOf(before)) << " becomes "
                           << formatList(dimsOf(after));
  return tensors;
}

static Iteration splitOutputs(ArrayRef<Value> outputs, size_t carriedCount) {
  return {{},
          Values(outputs.take_front(carriedCount)),
          Values(outputs.drop_front(carriedCount))};
}

static bool isAlwaysTrue(Value condition) {
  return readConstant(condition) == SmallVector<double>{1};
}

namespace {
class LoopImporter {
public:
  LoopImporter(Node &node, const proto::Graph &body)
      : node(node), body(body),
        initial(node.getOperands().drop_front(
            std::min<size_t>(2, node.getOperands().size()))) {
    limit = node.input(0) ? node.convert(node.reshape(node.input(0), {}),
                                         node.getI64Type())
                          : node.integers(node.getI64Type(), {}, INT64_MAX);
    condition = node.input(1) ? node.reshape(node.input(1), {})
                              : node.integers(node.getI1Type(), {}, 1);
  }

  LogicalResult import() {
    if (node.hasFailed())
      return failure();
    if (llvm::any_of(initial, isAbsent))
      return node.refuse() << "a carried value must not be left out";
    bool carriesTensors = llvm::all_of(
        initial, [](const Operand &operand) { return !!operand.tensor; });
    return carriesTensors ? build() : unroll();
  }

private:
  /// The pass's number and the condition, with the ranks that the body
  /// declares.
  Values getFirstArguments(GraphBuilder &b, Value counter) const {
    Values arguments{counter, b.integers(b.getI1Type(), {}, 1)};
    for (auto [argument, port] : llvm::zip(arguments, body.inputs()))
      if (port.type().tensor().shape().axes_size() == 1)
        argument = b.reshape(argument, {1});
    return arguments;
  }

  Value goesOn(GraphBuilder &b, Value counter, Value wish) const {
    return b.make<AndOp>(b.compare(counter, Comparison::Less, limit),
                         b.reshape(wish, {}));
  }

  /// Exporters write the greatest integer of a type for "no limit".
  std::optional<Dim> getTripLimit() const {
    std::optional<Dims> known = getKnownElements(limit);
    if (!known || known->front().getStatic() >= kMaxDimension)
      return std::nullopt;
    return maxOf(known->front(), 0);
  }

  LogicalResult build() {
    Values start{node.integers(node.getI64Type(), {}, 0)};
    llvm::append_range(start,
                       llvm::map_range(initial, std::mem_fn(&Operand::tensor)));
    std::optional<Dim> trips = getTripLimit();
    bool mayEndEarly = true;
    auto buildPass = [&](GraphBuilder &b,
                         ValueRange carried) -> FailureOr<Iteration> {
      Values arguments = getFirstArguments(b, carried[0]);
      llvm::append_range(arguments, carried.drop_front());
      FailureOr<Values> outputs =
          importPass(node, b, body, arguments, carried.drop_front(), 1);
      if (failed(outputs))
        return failure();
      mayEndEarly = !isAlwaysTrue(condition) || !isAlwaysTrue(outputs->front());
      Iteration next = splitOutputs(*outputs, carried.size());
      next.carried[0] = b.make<AddOp>(carried[0], b.like(carried[0], 1));
      next.goesOn = goesOn(b, next.carried[0], outputs->front());
      return next;
    };
    FailureOr<Values> results =
        buildLoop(node, goesOn(node, start[0], condition), start,
                  /*isBounded=*/trips.has_value(), buildPass);
    if (failed(results))
      return failure();
    if (trips && !mayEndEarly)
      for (Value &stack : llvm::drop_begin(*results, start.size()))
        stack =
            node.reshape(stack, Dims{*trips}.join(dimsOf(stack).dropFront()));
    return node.yield(ArrayRef(*results).drop_front());
  }

  /// A sequence exists only now, so each pass gets ops of its own.
  LogicalResult unroll() {
    Operands carried(initial);
    std::vector<Values> items(body.outputs_size() - 1 - carried.size());
    for (int64_t pass = 0;; ++pass) {
      Value counter = node.integers(node.getI64Type(), {}, pass);
      auto known = readConstant(goesOn(node, counter, condition));
      if (!known || pass > kMaxUnrolledPasses)
        return node.refuse() << "a loop that carries a sequence must make a "
                             << "number of passes that is known at compile "
                             << "time, and at most " << kMaxUnrolledPasses;
      if (known->front() == 0)
        break;
      if (failed(unrollPass(counter, carried, items)))
        return failure();
    }
    for (const Values &rows : items)
      carried.push_back(node.concat(rows, 0));
    return node.yieldOperands(carried);
  }

  LogicalResult unrollPass(Value counter, Operands &carried,
                           std::vector<Values> &items) {
    Operands arguments(ArrayRef<Value>(getFirstArguments(node, counter)));
    arguments.append(carried);
    FailureOr<Operands> outputs =
        Scope(node.getScope(), body).import(node, arguments);
    if (failed(outputs))
      return failure();
    ArrayRef<Operand> rest = ArrayRef(*outputs).drop_front();
    condition = outputs->front().tensor;
    if (!condition)
      return node.refuse() << "the body's condition must be a tensor";
    carried.assign(rest.take_front(carried.size()));
    for (auto [rows, item] :
         llvm::zip(items, rest.drop_front(carried.size()))) {
      if (!item.tensor)
        return node.refuse() << "the body's scan outputs must be tensors";
      rows.push_back(insertAxis(node, item.tensor, 0));
    }
    return success();
  }

  static constexpr int64_t kMaxUnrolledPasses = 4096;

  Node &node;
  const proto::Graph &body;
  ArrayRef<Operand> initial;
  Value limit, condition;
};
} // namespace

static LogicalResult checkOutputCount(Node &node, const proto::Graph &body,
                                      int64_t least) {
  if (body.outputs_size() >= least)
    return success();
  return node.refuse() << "the body has " << body.outputs_size()
                       << " outputs, but needs at least " << least;
}

static LogicalResult buildLoopNode(Node &node) {
  int64_t inputCount = std::max<int64_t>(std::ssize(node.getInputs()), 2);
  const proto::Graph *body = getSubgraph(node, "body", inputCount);
  if (!body || failed(checkOutputCount(node, *body, inputCount - 1)))
    return failure();
  llvm::SaveAndRestore inLoop(node.getScope().getState().isInLoop, true);
  return LoopImporter(node, *body).import();
}

/// Runs the body on the first `count` rows of `sequences`. Gives the last
/// states, and then the stacked outputs.
static FailureOr<Values> scanRows(Node &node, GraphBuilder &outer,
                                  const proto::Graph &body, Dim count,
                                  ValueRange states, ValueRange sequences) {
  if (outer.hasFailed())
    return failure();
  Shape isBackward = node.getInts(
      node.getOpset() < 9 ? "directions" : "scan_input_directions");
  isBackward.resize(sequences.size());
  return buildCountedLoop(
      outer, count, states,
      [&](GraphBuilder &b, Dim pass,
          ValueRange carried) -> FailureOr<Iteration> {
        Values arguments(carried);
        for (auto [sequence, backward] : llvm::zip(sequences, isBackward))
          arguments.push_back(
              pickFromAxis(b, sequence, 0, backward ? count - 1 - pass : pass));
        FailureOr<Values> outputs =
            importPass(node, b, body, arguments, carried);
        if (failed(outputs))
          return failure();
        return splitOutputs(*outputs, carried.size());
      });
}

/// Checks that `tensors` agree in the size of `axis`, and gives it.
static FailureOr<Dim> getCommonSize(Node &node, ValueRange tensors,
                                    int64_t axis, StringRef subject) {
  for (Value tensor : tensors)
    if (failed(node.checkMinRank(tensor, "each input", axis + 1)))
      return failure();
  Dim size = dimsOf(tensors.front())[axis];
  for (Value tensor : tensors)
    node.checkRange(dimsOf(tensor)[axis], size, size, subject);
  return size;
}

static LogicalResult scanSequences(Node &node, const proto::Graph &body,
                                   ValueRange states, Values sequences) {
  Shape inputAxes = node.getInts("scan_input_axes");
  inputAxes.resize(sequences.size());
  for (auto [sequence, given] : llvm::zip(sequences, inputAxes))
    if (auto axis = node.resolveAxis(given, rankOf(sequence)); succeeded(axis))
      sequence = withAxisMoved(node, sequence, *axis, 0);
  FailureOr<Dim> count =
      getCommonSize(node, sequences, 0, "a sequence's length");
  if (failed(count))
    return failure();
  FailureOr<Values> results =
      scanRows(node, node, body, *count, states, sequences);
  if (failed(results))
    return failure();
  MutableArrayRef stacks = MutableArrayRef(*results).drop_front(states.size());
  for (auto [stack, isBackward] :
       llvm::zip(stacks, node.getInts("scan_output_directions")))
    stack = isBackward ? reverseAxis(node, stack, 0) : stack;
  for (auto [stack, given] :
       llvm::zip(stacks, node.getInts("scan_output_axes")))
    if (auto axis = node.resolveAxis(given, rankOf(stack)); succeeded(axis))
      stack = withAxisMoved(node, stack, 0, *axis);
  return node.yield(*results);
}

/// Opset 8 has a batch axis in front, and a length for each of its sequences.
static LogicalResult scanBatch(Node &node, const proto::Graph &body,
                               ValueRange inputs, size_t stateCount) {
  FailureOr<Dim> batch = getCommonSize(node, inputs, 0, "a batch's size");
  FailureOr<Dim> longest = getCommonSize(node, inputs.drop_front(stateCount), 1,
                                         "a sequence's length");
  if (failed(batch) || failed(longest))
    return failure();
  Value lengths = node.withShape(node.input(0), "the lengths", {*batch});
  if (lengths)
    node.checkRange(lengths, 0, *longest, "a length");
  auto scanOne = [&](GraphBuilder &b, Dim index,
                     ValueRange) -> FailureOr<Iteration> {
    FailureOr<Dims> length = Dims{*longest};
    if (lengths)
      length = b.readDims(pickFromAxis(b, lengths, 0, index));
    if (failed(length))
      return failure();
    Dim count = maxOf(length->front(), 0);
    Values rows = llvm::map_to_vector(
        inputs, [&](Value input) { return pickFromAxis(b, input, 0, index); });
    FailureOr<Values> results =
        scanRows(node, b, body, count, ArrayRef(rows).take_front(stateCount),
                 ArrayRef(rows).drop_front(stateCount));
    if (failed(results))
      return failure();
    for (Value &stack : llvm::drop_begin(*results, stateCount)) {
      Dims low(rankOf(stack), 0), high = low;
      high[0] = *longest - count;
      stack = b.padWithZeros(stack, low, high);
    }
    return Iteration{{}, {}, *results};
  };
  FailureOr<Values> results = buildCountedLoop(node, *batch, {}, scanOne);
  return failed(results) ? failure() : node.yield(*results);
}

static LogicalResult buildScan(Node &node) {
  bool hasBatch = node.getOpset() < 9;
  ArrayRef<Value> inputs = node.getInputs().drop_front(
      std::min<size_t>(hasBatch, node.getInputs().size()));
  int64_t scanned = node.getInt("num_scan_inputs");
  int64_t stateCount = std::ssize(inputs) - scanned;
  if (scanned < 1 || stateCount < 0 || llvm::is_contained(inputs, Value()))
    return node.refuse() << "cannot scan " << scanned
                         << " of the inputs it has";
  const proto::Graph *body = getSubgraph(node, "body", std::ssize(inputs));
  if (!body || failed(checkOutputCount(node, *body, stateCount)))
    return failure();
  llvm::SaveAndRestore inLoop(node.getScope().getState().isInLoop, true);
  if (hasBatch)
    return scanBatch(node, *body, inputs, stateCount);
  return scanSequences(node, *body, inputs.take_front(stateCount),
                       Values(inputs.drop_front(stateCount)));
}

ArrayRef<OpEntry> getLoopOps() {
  constexpr Arity any{0, Arity::kAny, Arity::kAny, /*allowsGaps=*/true};
  static const OpEntry ops[] = {
      {"Loop", any, buildLoopNode, Floats::Stored,
       "The body's condition counts even if the node has none, as in ONNX "
       "Runtime",
       "", true},
      {"Scan", any, buildScan, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
