#include "Import/ONNX/Ops/Utils/Quantized.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/RecurrentLayer.h"

using namespace mlir;

namespace nn::onnx {

/// `weights` is [outputs, inputs], and `bias` may be null.
static Product productWith(Value weights, Value bias = {}) {
  return [=](Expr rows) {
    return rows.with(rows.getBuilder().make<MatMulOp>(
        rows, weights, bias, /*transposeRhs=*/true, Activation::None));
  };
}

/// `inputAxis` is that of W and R on which their inputs lie.
static FailureOr<RecurrentLayer> readLayer(Node &node, int64_t gates,
                                           ArrayRef<StringRef> activations,
                                           int64_t inputAxis = 2) {
  if (failed(node.checkRank(node.input(1), "W", 3)) ||
      failed(node.checkRank(node.input(2), "R", 3)))
    return failure();
  return RecurrentLayer::read(node, gates, dimsOf(node.input(2))[inputAxis],
                              dimsOf(node.input(1))[inputAxis], activations);
}

static Expr getInputWeights(const RecurrentLayer &layer, int64_t direction) {
  return layer.getParameter(1, "W", direction,
                            {layer.units * layer.gates, layer.features});
}

static Expr getStateWeights(const RecurrentLayer &layer, int64_t direction) {
  return layer.getParameter(2, "R", direction,
                            {layer.units * layer.gates, layer.units});
}

static Expr sumBiases(const RecurrentLayer &layer, int64_t direction) {
  auto [inputBias, stateBias] = layer.getBiases(direction);
  return inputBias + stateBias;
}

static LogicalResult buildRNN(Node &node) {
  FailureOr<RecurrentLayer> layer = readLayer(node, 1, {"Tanh"});
  if (failed(layer))
    return failure();
  return layer->run(1, [&](int64_t direction) -> Cell {
    Product recur = productWith(getStateWeights(*layer, direction));
    ActivationFunction activate = layer->getGateActivation(direction, 0);
    return {productWith(getInputWeights(*layer, direction),
                        sumBiases(*layer, direction)),
            [=](Expr input, ArrayRef<Expr> state) -> Values {
              return {activate(recur(state[0]) + input)};
            }};
  });
}

/// The gates are update, reset and candidate.
static Cell makeGruCell(const RecurrentLayer &layer, int64_t direction) {
  bool resetsProduct = layer.node.getFlag("linear_before_reset");
  auto [inputBias, stateBias] = layer.getBiases(direction);
  Expr weights = getStateWeights(layer, direction);
  auto productFor = [&](int64_t first, int64_t count) {
    Dim start = layer.units * first, size = layer.units * count;
    return productWith(weights.slice(0, start, size),
                       stateBias.slice(0, start, size));
  };
  Product recur = productFor(0, resetsProduct ? 3 : 2),
          recurAfterReset = productFor(2, 1);
  ActivationFunction open = layer.getGateActivation(direction, 0),
                     activate = layer.getGateActivation(direction, 1);
  return {productWith(getInputWeights(layer, direction), inputBias),
          [=, &layer](Expr input, ArrayRef<Expr> state) -> Values {
            Expr products = recur(state[0]);
            auto openGate = [&](int64_t gate) {
              return open(layer.getGates(products, gate) +
                          layer.getGates(input, gate));
            };
            Expr update = openGate(0), reset = openGate(1);
            Expr remembered = resetsProduct
                                  ? reset * layer.getGates(products, 2)
                                  : recurAfterReset(reset * state[0]);
            Expr candidate = activate(remembered + layer.getGates(input, 2));
            return {candidate + update * (state[0] - candidate)};
          }};
}

static LogicalResult buildGRU(Node &node) {
  FailureOr<RecurrentLayer> layer = readLayer(node, 3, {"Sigmoid", "Tanh"});
  if (failed(layer))
    return failure();
  return layer->run(
      1, [&](int64_t direction) { return makeGruCell(*layer, direction); });
}

/// The gates are input, output, forget and candidate, and the state is the
/// output and the memory.
static Cell makeLstmCell(const RecurrentLayer &layer, int64_t direction,
                         const Product &project, const Product &recur) {
  constexpr size_t peepholeInput = 7;
  Value peepholes;
  if (layer.node.input(peepholeInput))
    peepholes =
        layer.getParameter(peepholeInput, "P", direction, {layer.units * 3})
            .expand(0);
  bool isCoupled = layer.node.getFlag("input_forget");
  ActivationFunction open = layer.getGateActivation(direction, 0),
                     activate = layer.getGateActivation(direction, 1);
  ActivationFunction show = layer.getActivation(direction, 2);
  return {project, [=, &layer](Expr input, ArrayRef<Expr> state) -> Values {
            Expr sums = recur(state[0]) + input;
            auto openGate = [&](int64_t gate, Expr memory) {
              Expr sum = layer.getGates(sums, gate);
              return open(peepholes
                              ? sum + memory * layer.getGates(
                                                   sums.with(peepholes), gate)
                              : sum);
            };
            Expr written = openGate(0, state[1]);
            Expr kept = (isCoupled ? written.with(1) - written
                                   : openGate(2, state[1])) *
                        state[1];
            Expr memory = kept + written * activate(layer.getGates(sums, 3));
            Expr shown = openGate(1, memory);
            return {shown * show(memory), memory};
          }};
}

static LogicalResult buildLSTM(Node &node) {
  FailureOr<RecurrentLayer> layer =
      readLayer(node, 4, {"Sigmoid", "Tanh", "Tanh"});
  if (failed(layer))
    return failure();
  return layer->run(2, [&](int64_t direction) {
    Product project = productWith(getInputWeights(*layer, direction),
                                  sumBiases(*layer, direction));
    return makeLstmCell(*layer, direction, project,
                        productWith(getStateWeights(*layer, direction)));
  });
}

/// With the 8-bit weights at `input`, whose scale and zero point are at
/// `first`.
static Product integerProductWith(const RecurrentLayer &layer,
                                  int64_t direction, size_t input, Dim inputs,
                                  size_t first) {
  Node &node = layer.node;
  Encoding encoding = Encoding::read(node, first);
  if (!encoding.scale || !encoding.zeroPoint) {
    node.error() << "lacks a scale or zero point of its weights";
    return [](Expr rows) { return rows; };
  }
  Dim width = layer.units * layer.gates;
  Dims shape = rankOf(encoding.scale) > 1 ? Dims{width} : Dims();
  Value scale = layer.getParameter(first, "a scale", direction, shape);
  Value stored =
      layer.getParameter(input, "the weights", direction, {inputs, width});
  IntegerWeights weights(
      node, stored,
      layer.getParameter(first + 1, "a zero point", direction, shape));
  return [=](Expr rows) {
    GraphBuilder &b = rows.getBuilder();
    auto [bytes, own] = encodeDynamically(rows);
    Expr sums =
        weights.multiply({b, bytes}, own.zeroPoint, [&](Value lhs, Value rhs) {
          return b.makeAs<MatMulOp>(b.getI32Type(), lhs, rhs, Value(),
                                    /*transposeRhs=*/false, Activation::None);
        });
    return sums.toReal() * (Expr(b, own.scale) * scale);
  };
}

static LogicalResult buildDynamicQuantizeLSTM(Node &node) {
  FailureOr<RecurrentLayer> layer =
      readLayer(node, 4, {"Sigmoid", "Tanh", "Tanh"}, /*inputAxis=*/1);
  if (failed(layer))
    return failure();
  return layer->run(2, [&](int64_t direction) {
    Product product =
        integerProductWith(*layer, direction, 1, layer->features, 8);
    Value bias = sumBiases(*layer, direction);
    return makeLstmCell(
        *layer, direction, [=](Expr rows) { return product(rows) + bias; },
        integerProductWith(*layer, direction, 2, layer->units, 10));
  });
}

ArrayRef<OpEntry> getRecurrentOps() {
  static const OpEntry ops[] = {
      {"GRU", {3, 6, 2}, buildGRU},
      {"LSTM", {3, 8, 3}, buildLSTM},
      {"RNN", {3, 6, 2}, buildRNN},
      {"DynamicQuantizeLSTM",
       {3, 12, 3},
       buildDynamicQuantizeLSTM,
       Floats::Wide,
       "",
       kMicrosoft},
  };
  return ops;
}

} // namespace nn::onnx
