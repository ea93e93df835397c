// The recurrent operations on real numbers.

#include "Lstm.h"

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Recurrent.h"

using namespace mlir;

namespace nn::nnapi {

constexpr size_t kGates = 4;
/// A position at which no operation has inputs.
constexpr size_t kNone = std::numeric_limits<uint32_t>::max();

static UnaryFunction getFunction(Node &node, size_t index) {
  constexpr int64_t kTanh = 4, kSigmoid = 6;
  int64_t code = node.getInt(index, "the activation");
  if (code == kTanh)
    return [&](Value x) { return node.make<TanhOp>(x); };
  if (code == kSigmoid)
    return [&](Value x) { return node.make<SigmoidOp>(x); };
  return [&node, clamp = node.getActivation(index)](Value x) {
    return node.activate(x, clamp);
  };
}

/// From the operation's order of batch and time to the builders', or back.
static Value orient(Node &node, Value sequence, bool isTimeMajor) {
  return !sequence || isTimeMajor ? sequence
                                  : node.transpose(sequence, {1, 0, 2});
}

namespace {
/// What one direction of a layer gives.
struct Direction {
  Value outputs;
  Values state;
};
} // namespace

/// The weights, the recurrent weights, the bias and the state begin at `first`.
static FailureOr<Direction> runRnn(Node &node, const Sequence &sequence,
                                   size_t first, size_t activation,
                                   size_t auxWeights = kNone) {
  Rnn rnn{node.input(first), node.input(auxWeights), node.input(first + 1),
          node.input(first + 2), getFunction(node, activation)};
  Value state = node.input(first + 3);
  if (node.hasFailed())
    return failure();
  FailureOr<Value> outputs = buildRnn(node, rnn, sequence, state);
  if (failed(outputs))
    return failure();
  return Direction{*outputs, {state}};
}

bool LstmInputs::check(Node &node, size_t first, size_t norms) {
  auto has = [&](size_t offset) { return node.has(first + offset); };
  bool hasInputGate = has(kWeights);
  node.require(has(kRecurrent) == hasInputGate && has(kBiases) == hasInputGate,
               "the input gate's weights and bias must all be given, or all "
               "be omitted");
  bool hasPeepholes = has(kPeepholes + 1), hasNorms = node.has(norms + 1);
  node.require(has(kPeepholes + 2) == hasPeepholes &&
                   (!hasInputGate || has(kPeepholes) == hasPeepholes),
               "the peepholes must all be given, or all be omitted");
  node.require(node.has(norms + 2) == hasNorms &&
                   node.has(norms + 3) == hasNorms &&
                   node.has(norms) == (hasNorms && hasInputGate),
               "each gate must have layer-norm weights, or none");
  return node.require(has(kProjection) || !has(kProjectionBias),
                      "the projection's bias needs its weights");
}

namespace {
/// Where one direction's inputs begin.
struct LstmPositions {
  size_t weights, state, norms;
  /// The two clips follow it.
  size_t activation;
  size_t auxWeights = kNone;
};
} // namespace

static std::optional<Interval> getClip(Node &node, size_t index) {
  float bound = node.getFloat(index, "a clip");
  return bound > 0 ? std::optional(Interval(-bound, bound)) : std::nullopt;
}

static FailureOr<Direction> runLstm(Node &node, const Sequence &sequence,
                                    LstmPositions at) {
  auto weights = [&](size_t offset) { return node.input(at.weights + offset); };
  auto getGate = [&](size_t gate, std::optional<size_t> peephole) {
    return LstmGate{weights(LstmInputs::kWeights + gate),
                    node.input(at.auxWeights + gate),
                    weights(LstmInputs::kRecurrent + gate),
                    peephole ? weights(LstmInputs::kPeepholes + *peephole)
                             : Value(),
                    node.input(at.norms + gate),
                    weights(LstmInputs::kBiases + gate)};
  };
  Lstm lstm{.inputGate = getGate(0, 0),
            .forgetGate = getGate(1, 1),
            .cellGate = getGate(2, std::nullopt),
            .outputGate = getGate(3, 2),
            .projectionWeights = weights(LstmInputs::kProjection),
            .projectionBias = weights(LstmInputs::kProjectionBias),
            .cellClip = getClip(node, at.activation + 1),
            .projectionClip = getClip(node, at.activation + 2),
            .activation = getFunction(node, at.activation),
            .gateClip = {},
            .hiddenType = {}};
  LstmState state{node.input(at.state), node.input(at.state + 1)};
  if (!LstmInputs::check(node, at.weights, at.norms))
    return failure();
  FailureOr<Value> outputs = buildLstm(node, lstm, sequence, state);
  if (failed(outputs))
    return failure();
  return Direction{*outputs, {state.output, state.cell}};
}

static LogicalResult buildRnnStep(Node &node) {
  FailureOr<Direction> direction =
      runRnn(node, {node.input(0).expand(0), {}}, 1, 5);
  return failed(direction)
             ? failure()
             : node.yield({direction->state[0], direction->state[0]});
}

static LogicalResult buildLstmStep(Node &node) {
  FailureOr<Direction> direction =
      runLstm(node, {node.input(0).expand(0), {}}, {1, 18, 23, 20});
  if (failed(direction))
    return failure();
  Value output = direction->state[0], cell = direction->state[1];
  Dims scratch = dimsOf(cell);
  scratch[1] *= kGates - !node.has(1);
  return node.yield({fillLike(node, cell, scratch, 0), output, cell, output});
}

static LogicalResult buildSequence(Node &node) {
  bool isLstm =
      node.operation.type == ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM;
  bool isTimeMajor =
      isLstm ? node.getFlag(23) : node.getInt(6, "time_major", 0, 1) == 1;
  Sequence sequence{orient(node, node.input(0), isTimeMajor), {}};
  FailureOr<Direction> direction =
      isLstm ? runLstm(node, sequence, {1, 18, 24, 20})
             : runRnn(node, sequence, 1, 5);
  if (failed(direction))
    return failure();
  Values results{orient(node, direction->outputs, isTimeMajor)};
  results.append(direction->state);
  return node.yield(results);
}

namespace {
/// Where the inputs that concern both directions lie.
struct BidirectionalInputs {
  size_t aux, timeMajor, merge;
  /// Of each direction, the auxiliary weights that cannot be left out.
  size_t forwardAux, backwardAux;
};
} // namespace

static LogicalResult
runBidirectional(Node &node, BidirectionalInputs at,
                 function_ref<FailureOr<Direction>(const Sequence &)> run) {
  bool isTimeMajor = node.getFlag(at.timeMajor);
  Value input = orient(node, node.input(0), isTimeMajor);
  Value aux = orient(node, node.input(at.aux), isTimeMajor);
  bool hasAuxWeights = node.has(at.forwardAux);
  if (!node.require(node.has(at.backwardAux) == hasAuxWeights &&
                        (aux || !hasAuxWeights),
                    "auxiliary weights need an auxiliary input, and must be "
                    "given for both directions"))
    return failure();
  // Without weights of its own, the auxiliary input is the backward one.
  Value added = hasAuxWeights ? aux : Value();
  FailureOr<Direction> forward = run({input, added});
  if (failed(forward))
    return failure();
  FailureOr<Direction> backward =
      run({aux && !added ? aux : input, added, /*isReversed=*/true});
  if (failed(backward))
    return failure();

  Values results{forward->outputs, backward->outputs};
  if (node.getFlag(at.merge))
    results = {node.concat(results, 2)};
  for (Value &sequence : results)
    sequence = orient(node, sequence, isTimeMajor);
  size_t sequences = results.size();
  results.append(forward->state);
  results.append(backward->state);
  node.require(node.countOutputs() == sequences ||
                   node.countOutputs() == results.size(),
               "with this merge_outputs it must have " + Twine(sequences) +
                   " or " + Twine(results.size()) + " outputs");
  return node.yield(results);
}

static LogicalResult buildBidirectionalRnn(Node &node) {
  return runBidirectional(
      node, {9, 13, 14, 10, 11}, [&](const Sequence &sequence) {
        return sequence.isReversed ? runRnn(node, sequence, 5, 12, 11)
                                   : runRnn(node, sequence, 1, 12, 10);
      });
}

static LogicalResult buildBidirectionalLstm(Node &node) {
  return runBidirectional(
      node, {39, 52, 51, 41, 45}, [&](const Sequence &sequence) {
        return runLstm(node, sequence,
                       sequence.isReversed ? LstmPositions{18, 37, 57, 48, 44}
                                           : LstmPositions{1, 35, 53, 48, 40});
      });
}

// The shared layer makes room in the state before a step, and this one after.
static LogicalResult buildSvdfStep(Node &node) {
  Dims slots = node.getShape(0).takeFront(1).join(node.getShape(2));
  Dims flat{slots[0], slots[1] * slots[2]};
  auto shift = [&](Expr state, int64_t places) {
    return node.reshape(padOrCrop(node, state.reshape(slots), {0, 0, places},
                                  {0, 0, -places}, {}),
                        flat);
  };
  node.expectShape(4, "the state", flat);
  Svdf svdf{node.input(1), node.input(2), node.input(3),
            node.getInt(5, "the rank", 1)};
  Value input = node.input(0), state = shift(node.input(4), 1);
  if (node.hasFailed())
    return failure();
  FailureOr<Value> output = buildSvdf(node, svdf, input, state);
  if (failed(output))
    return failure();
  return node.yield({shift({node, state}, -1), getFunction(node, 6)(*output)});
}

ArrayRef<OpEntry> getRecurrentOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, buildBidirectionalLstm},
      {ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN, buildBidirectionalRnn},
      {ANEURALNETWORKS_LSTM, buildLstmStep},
      {ANEURALNETWORKS_RNN, buildRnnStep},
      {ANEURALNETWORKS_SVDF, buildSvdfStep},
      {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, buildSequence},
      {ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, buildSequence},
  };
  return ops;
}

} // namespace nn::nnapi
