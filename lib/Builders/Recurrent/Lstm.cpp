#include "Layer.h"

#include "nn/Builders/Quantization.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;
using namespace nn;
using namespace nn::recurrent;

/// Keeps the normalisation of equal units finite.
constexpr float kNormEpsilon = 1e-8F;

static bool hasInputGate(const Lstm &lstm) {
  return lstm.inputGate.weights != nullptr;
}

/// Those that have weights, with their names.
static auto getGates(const Lstm &lstm) {
  SmallVector<std::pair<const LstmGate *, StringRef>> gates{
      {&lstm.inputGate, "the input gate's "},
      {&lstm.forgetGate, "the forget gate's "},
      {&lstm.cellGate, "the cell gate's "},
      {&lstm.outputGate, "the output gate's "}};
  if (!hasInputGate(lstm))
    gates.erase(gates.begin());
  return gates;
}

static bool isDiagonal(const Lstm &lstm) {
  Value weights = lstm.forgetGate.recurrentWeights;
  return weights && rankOf(weights) == 1;
}

static LogicalResult checkShapes(GraphBuilder &b, const Lstm &lstm,
                                 const Sequence &sequence, LstmState state) {
  constexpr int64_t kAny = ShapeCheck::kAny;
  ShapeCheck check(b);
  auto [batch, features, auxFeatures] = check.require(sequence);
  int64_t units =
      check.require(lstm.forgetGate.weights, "the forget gate's weights",
                    {kAny, features})[0];
  int64_t outputs = units;
  if (lstm.projectionWeights)
    outputs = check.require(lstm.projectionWeights, "the projection's weights",
                            {isDiagonal(lstm) ? units : kAny, units})[0];
  check.allow(lstm.projectionBias, "the projection's bias", {outputs});
  for (auto [gate, name] : getGates(lstm)) {
    check.require(gate->weights, name + "weights", {units, features});
    if (sequence.auxInput)
      check.require(gate->auxWeights, name + "auxiliary weights",
                    {units, auxFeatures});
    check.require(gate->recurrentWeights, name + "recurrent weights",
                  isDiagonal(lstm) ? Shape{units} : Shape{units, outputs});
    check.allow(gate->peephole, name + "peephole", {units});
    check.allow(gate->normWeights, name + "normalisation weights", {units});
    check.allow(gate->bias, name + "bias", {units});
  }
  check.require(state.output, "the output state", {batch, outputs});
  check.require(state.cell, "the cell state", {batch, units});
  return failure(check.hasFailed());
}

static Value normalize(GraphBuilder &b, Value x) {
  auto mean = [&](Value values) {
    return b.make<ReduceOp>(values, Reduction::Mean, Shape{1});
  };
  Value centred = b.make<SubOp>(x, mean(x));
  Value variance = mean(b.make<MulOp>(centred, centred));
  return b.make<MulOp>(
      centred, b.make<RsqrtOp>(add(b, variance, b.scalar(kNormEpsilon))));
}

void nn::advanceLstm(GraphBuilder &b, const Lstm &lstm, Value products,
                     LstmState &state) {
  if (b.hasFailed())
    return;
  Shape shape(shapeOf(state.cell));
  // Takes the gates in order.
  int64_t column = 0;
  auto sumFor = [&](const LstmGate &gate, Value cell) {
    Value sum =
        b.slice(products, {0, std::exchange(column, column + shape[1])}, shape);
    if (gate.peephole)
      sum = clip(b, add(b, sum, b.make<MulOp>(cell, gate.peephole)),
                 lstm.gateClip);
    if (gate.normWeights)
      sum = b.make<MulOp>(normalize(b, sum), gate.normWeights);
    return add(b, sum, gate.bias);
  };
  auto open = [&](const LstmGate &gate, Value cell) {
    return b.make<SigmoidOp>(sumFor(gate, cell));
  };

  Value input = hasInputGate(lstm) ? open(lstm.inputGate, state.cell) : Value();
  Value forget = open(lstm.forgetGate, state.cell);
  if (!hasInputGate(lstm))
    input = b.make<SubOp>(b.scalar(1), forget);
  Value candidate = lstm.activation(sumFor(lstm.cellGate, state.cell));
  Value kept = b.make<MulOp>(forget, state.cell);
  Value cell = add(b, kept, b.make<MulOp>(input, candidate));
  state.cell = roundLike(b, clip(b, cell, lstm.cellClip), state.cell);

  Value shown = open(lstm.outputGate, state.cell);
  Value output = b.make<MulOp>(shown, lstm.activation(state.cell));
  if (lstm.projectionWeights) {
    output = multiply(b, roundTo(b, output, lstm.hiddenType),
                      lstm.projectionWeights, lstm.inputRange);
    output = clip(b, add(b, output, lstm.projectionBias), lstm.projectionClip);
  }
  state.output = roundLike(b, output, state.output);
}

/// Joins the biases if they can all be added with the inputs, once for all
/// steps, and takes them out of their gates.
static Value takeEarlyBias(GraphBuilder &b, Lstm &lstm) {
  SmallVector<Value> biases;
  for (auto [gate, name] : getGates(lstm)) {
    if (!gate->bias || gate->normWeights)
      return {};
    biases.push_back(gate->bias);
  }
  lstm.inputGate.bias = lstm.forgetGate.bias = lstm.cellGate.bias =
      lstm.outputGate.bias = nullptr;
  return b.concat(biases, 0);
}

FailureOr<Value> nn::buildLstm(GraphBuilder &b, const Lstm &layer,
                               const Sequence &sequence, LstmState &state) {
  if (failed(checkShapes(b, layer, sequence, state)))
    return failure();
  Lstm lstm = layer;
  auto gates = getGates(lstm);
  auto join = [&](Value LstmGate::*weights) {
    return concatWeights(b, llvm::map_to_vector(gates, [&](auto gate) {
                           return gate.first->*weights;
                         }));
  };
  Value auxWeights = sequence.auxInput ? join(&LstmGate::auxWeights) : Value();
  Value projected = projectInputs(b, sequence, join(&LstmGate::weights),
                                  auxWeights, lstm.inputRange);
  projected = clip(b, add(b, projected, takeEarlyBias(b, lstm)), lstm.gateClip);

  Value weights = join(&LstmGate::recurrentWeights);
  return forEachStep(
      b, sequence, projected, {&state.output, &state.cell}, [&](Value input) {
        Value recurrent =
            isDiagonal(lstm)
                ? b.make<MulOp>(
                      b.concat(SmallVector<Value>(gates.size(), state.output),
                               1),
                      weights)
                : multiply(b, state.output, weights, lstm.inputRange);
        advanceLstm(b, lstm, clip(b, add(b, recurrent, input), lstm.gateClip),
                    state);
        return state.output;
      });
}
