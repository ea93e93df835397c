// Loop, Scan and SequenceMap.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/Loop.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "Import/ONNX/Ops/Utils/Sequence.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Movement.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nn::onnx {

static FailureOr<Operands> importBody(Node &node, GraphBuilder &b,
                                      const proto::Graph &body,
                                      ArrayRef<Operand> arguments) {
  if (b.hasFailed())
    return failure();
  ImportState &state = node.getScope().getState();
  llvm::SaveAndRestore inLoop(state.isInLoop, true);
  llvm::SaveAndRestore mayJoinLater(state.mayJoinLater, false);
  return Scope(node.getScope(), body).import(b, arguments);
}

static FailureOr<Values> getTensors(Node &node, ArrayRef<Operand> outputs) {
  Values tensors(llvm::map_range(outputs, std::mem_fn(&Operand::tensor)));
  if (llvm::is_contained(tensors, Value()))
    return node.refuse() << "the body gives a sequence or optional where it "
                            "must give a tensor";
  return tensors;
}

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
  ArrayRef<Operand> initial = node.getOperands().take_back(inputCount - 2);
  if (llvm::any_of(initial, isAbsent))
    return node.refuse() << "a carried value must not be left out";
  if (node.getOperand(0).sequence || node.getOperand(1).sequence)
    return node.refuse() << "the limit and the condition must be tensors";
  auto buildIteration =
      [&](GraphBuilder &b, Value counter,
          ArrayRef<Operand> carried) -> FailureOr<OperandIteration> {
    // These two have the ranks that the body declares.
    Operands arguments{counter, b.integers(b.getI1Type(), {}, 1)};
    for (auto [argument, port] : llvm::zip(arguments, body->inputs()))
      if (port.type().tensor().shape().axes_size() == 1)
        argument = b.reshape(argument.tensor, {1});
    arguments.append(carried.begin(), carried.end());
    FailureOr<Operands> outputs = importBody(node, b, *body, arguments);
    if (failed(outputs))
      return failure();
    ArrayRef<Operand> rest = ArrayRef(*outputs).drop_front();
    FailureOr<Values> items = getTensors(node, rest.drop_front(carried.size()));
    if (failed(items) || failed(getTensors(node, outputs->front())))
      return failure();
    return OperandIteration{outputs->front().tensor,
                            Operands(rest.take_front(carried.size())), *items};
  };
  Value limit = node.input(0) ? node.convert(node.reshape(node.input(0), {}),
                                             node.getI64Type())
                              : node.integers(node.getI64Type(), {}, INT64_MAX);
  Value condition = node.input(1) ? node.reshape(node.input(1), {})
                                  : node.integers(node.getI1Type(), {}, 1);
  FailureOr<Operands> results =
      buildOperandLoop(node, limit, condition, initial, buildIteration);
  return failed(results) ? failure() : node.yieldOperands(*results);
}

static LogicalResult buildSequenceMap(Node &node) {
  ArrayRef<Operand> inputs = node.getOperands();
  const proto::Graph *body = getSubgraph(node, "body", std::ssize(inputs));
  if (!body)
    return failure();
  if (!inputs.front().sequence)
    return node.refuse() << "input 0 must be a sequence";
  Dim length = inputs.front().sequence->getLength();
  for (const Operand &input : inputs)
    if (input.sequence)
      node.checkRange(input.sequence->getLength(), length, length,
                      "a sequence's length");
  auto buildIteration =
      [&](GraphBuilder &b, Value counter,
          ArrayRef<Operand> carried) -> FailureOr<OperandIteration> {
    Dim position = bindSize(b, counter);
    Operands arguments(inputs);
    for (Operand &argument : arguments)
      if (argument.sequence)
        argument = argument.sequence->get(b, position);
    FailureOr<Operands> outputs = importBody(node, b, *body, arguments);
    if (failed(outputs) || failed(getTensors(node, *outputs)))
      return failure();
    for (auto [output, before] : llvm::zip(*outputs, carried))
      output = before.sequence->insert(b, before.sequence->getLength(),
                                       output.tensor);
    return OperandIteration{b.integers(b.getI1Type(), {}, 1), *outputs};
  };
  FailureOr<Operands> results =
      Operands(body->outputs_size(), Sequence::make(node, {}));
  if (length != 0)
    results = buildOperandLoop(
        node, node.sizes(node.getI64Type(), {}, {length}),
        node.integers(node.getI1Type(), {}, 1), *results, buildIteration);
  return failed(results) ? failure() : node.yieldOperands(*results);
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
      [&](GraphBuilder &b, Dim iteration,
          ValueRange carried) -> FailureOr<Iteration> {
        Operands arguments(carried);
        for (auto [sequence, backward] : llvm::zip(sequences, isBackward))
          arguments.push_back(pickFromAxis(
              b, sequence, 0, backward ? count - 1 - iteration : iteration));
        FailureOr<Operands> outputs = importBody(node, b, body, arguments);
        if (failed(outputs) ||
            failed(checkRanksAreKept(node, Operands(carried), *outputs)))
          return failure();
        FailureOr<Values> tensors = getTensors(node, *outputs);
        if (failed(tensors))
          return failure();
        return Iteration{{},
                         Values(ArrayRef(*tensors).take_front(carried.size())),
                         Values(ArrayRef(*tensors).drop_front(carried.size()))};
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
      {"SequenceMap",
       {1, Arity::kAny, Arity::kAny},
       buildSequenceMap,
       Floats::Stored,
       "",
       "",
       true},
  };
  return ops;
}

} // namespace nn::onnx
