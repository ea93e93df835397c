#include "RecurrentLayer.h"

using namespace mlir;

namespace nn::onnx {

/// Up to here, unrolling costs little code, and lets devices take the steps.
constexpr int64_t kMaxUnrolledSteps = 8;
constexpr size_t kBiasInput = 3, kLengthsInput = 4, kFirstStateInput = 5;

FailureOr<RecurrentLayer>
RecurrentLayer::read(Node &node, int64_t gates, Dim units, Dim features,
                     ArrayRef<StringRef> activations) {
  if (failed(node.checkRank(node.input(0), "X", 3)))
    return failure();
  if (node.has("hidden_size")) {
    // R's shape is checked against it when R is read.
    Dim stated = node.getInt("hidden_size");
    if (isNeverEqual(units, stated))
      return node.error() << "has hidden_size " << stated.str()
                          << ", but R is for " << units.str();
    units = stated;
  }
  RecurrentLayer layer(node, gates, units, features);
  StringRef direction =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  layer.directions = direction == "bidirectional" ? 2 : 1;
  layer.startsReversed = direction == "reverse";
  layer.isBatchFirst = node.getFlag("layout");

  Dims shape = dimsOf(node.input(0));
  Value input =
      node.withShape(node.input(0), "X", {shape[0], shape[1], features});
  layer.steps = shape[layer.isBatchFirst];
  layer.batch = shape[!layer.isBatchFirst];
  layer.rows = node.reshape(
      layer.isBatchFirst ? node.transpose(input, {1, 0, 2}) : input,
      {shape[0] * shape[1], features});
  if (Value given = node.input(kLengthsInput)) {
    layer.lengths = insertAxis(
        node, node.withShape(given, "sequence_lens", {layer.batch}), 1);
    node.checkRange(layer.lengths, 0, layer.steps, "a sequence's length");
  }

  SmallVector<StringRef> names = node.getStrings("activations");
  size_t count = activations.size() * layer.directions;
  if (!names.empty() && names.size() < count)
    return node.error() << "needs " << count << " activations, not "
                        << names.size();
  SmallVector<float> allAlphas = node.getFloats("activation_alpha"),
                     allBetas = node.getFloats("activation_beta");
  ArrayRef<float> alphas = allAlphas, betas = allBetas;
  for (size_t i = 0; i < count; ++i)
    layer.activations.push_back(findActivation(
        node, names.empty() ? activations[i % activations.size()] : names[i],
        alphas, betas));
  return node.hasFailed() ? FailureOr<RecurrentLayer>() : layer;
}

Expr RecurrentLayer::getParameter(size_t input, StringRef role,
                                  int64_t direction, const Dims &shape) const {
  if (!node.input(input))
    return Expr(node, node.input(0)).with(0).broadcast(shape);
  return Expr(node, node.withShape(node.input(input), role,
                                   Dims{directions}.join(shape)))
      .at(0, direction);
}

std::pair<Expr, Expr> RecurrentLayer::getBiases(int64_t direction) const {
  Dim width = units * gates;
  Expr both = getParameter(kBiasInput, "B", direction, {2 * width});
  return {both.slice(0, 0, width), both.slice(0, width, width)};
}

ActivationFunction RecurrentLayer::getGateActivation(int64_t direction,
                                                     size_t index) const {
  ActivationFunction activation = getActivation(direction, index);
  if (!node.has("clip"))
    return activation;
  return [activation, limit = node.getFloat("clip")](Expr x) {
    return activation(x.with(x.getBuilder().clamp(x, -limit, limit)));
  };
}

// A sequence that is shorter than the others keeps its state outside its
// length, so backwards too it starts at its own last step.
Iteration RecurrentLayer::step(GraphBuilder &b, const Cell &cell,
                               Value projected, Dim time,
                               ValueRange state) const {
  auto before =
      llvm::map_to_vector(state, [&](Value each) { return Expr(b, each); });
  Values next = cell.advance(Expr(b, projected).at(0, time), before);
  Value output = next.front();
  if (lengths) {
    Expr isActive = Expr(b, lengths) > time;
    output = Expr(b, output).where(isActive, 0);
    for (auto [after, kept] : llvm::zip(next, state))
      after = b.select(isActive, after, kept);
  }
  return {{}, next, {output}};
}

FailureOr<Values> RecurrentLayer::walk(const Cell &cell, Values state,
                                       bool isReversed) const {
  Value projected =
      cell.project({node, rows}).reshape({steps, batch, units * gates});
  auto getTime = [&](Dim iteration) {
    return isReversed ? steps - 1 - iteration : iteration;
  };
  if (node.hasFailed())
    return failure();
  if (int64_t count = steps.getStatic();
      count >= 1 && count <= kMaxUnrolledSteps) {
    Values outputs(count);
    for (int64_t iteration = 0; iteration < count; ++iteration) {
      Iteration next = step(node, cell, projected, getTime(iteration), state);
      state = next.carried;
      outputs[getTime(iteration).getStatic()] =
          insertAxis(node, next.items.front(), 0);
    }
    state.push_back(node.concat(outputs, 0));
    return state;
  }
  FailureOr<Values> results = buildCountedLoop(
      node, steps, state,
      [&](GraphBuilder &b, Dim iteration, ValueRange carried) {
        Iteration next = step(b, cell, projected, getTime(iteration), carried);
        return b.hasFailed() ? FailureOr<Iteration>() : next;
      });
  if (succeeded(results) && isReversed)
    results->back() = reverseAxis(node, results->back(), 0);
  return results;
}

Values RecurrentLayer::getInitialState(size_t count, int64_t direction) const {
  Values state;
  for (size_t input = kFirstStateInput; input < kFirstStateInput + count;
       ++input) {
    StringRef role = input == kFirstStateInput ? "initial_h" : "initial_c";
    if (isBatchFirst && node.input(input))
      state.push_back(Expr(node, node.withShape(node.input(input), role,
                                                {batch, directions, units}))
                          .at(1, direction));
    else
      state.push_back(getParameter(input, role, direction, {batch, units}));
  }
  return state;
}

LogicalResult RecurrentLayer::run(size_t stateCount,
                                  function_ref<Cell(int64_t)> makeCell) const {
  Values outputs;
  SmallVector<Values> states(stateCount);
  for (int64_t direction = 0; direction < directions; ++direction) {
    Cell cell = makeCell(direction);
    FailureOr<Values> results =
        walk(cell, getInitialState(stateCount, direction),
             startsReversed || direction == 1);
    if (failed(results))
      return failure();
    outputs.push_back(insertAxis(node, results->back(), 1));
    for (auto [parts, last] : llvm::zip(states, *results))
      parts.push_back(insertAxis(node, last, isBatchFirst));
  }
  Value all = node.concat(outputs, 1);
  Values results{isBatchFirst ? node.transpose(all, {2, 0, 1, 3}) : all};
  for (const Values &parts : states)
    results.push_back(node.concat(parts, isBatchFirst));
  return node.yield(results);
}

} // namespace nn::onnx
