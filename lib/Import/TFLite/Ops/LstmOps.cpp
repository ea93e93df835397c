#include "Import/TFLite/Ops/Utils/Recurrent.h"
#include "Import/TFLite/SubgraphImporter.h"

using namespace mlir;

namespace nn::tflite {

namespace {
/// Where one layer's inputs are. Each group has the input, forget, cell and
/// output gates in turn, but the cell gate has no peephole.
struct Layout {
  size_t weights = 1, state = 18;
  size_t normWeights = Node::kNoInput, auxWeights = Node::kNoInput;

  size_t recurrentWeights() const { return weights + 4; }
  size_t peepholes() const { return weights + 8; }
  size_t biases() const { return weights + 11; }
  size_t projection() const { return weights + 15; }
};
} // namespace

constexpr size_t kForgetWeights = 2;
/// Integer kernels hold a gate's sum in 16 bits, 12 of them after the point.
constexpr Interval kIntegerGateRange{-8, 8};
/// And a normalised gate with 10 bits after the point.
constexpr double kNormalizedScale = 1.0 / 1024;

static LstmGate readGate(RecurrentReader &reader, Layout layout, size_t gate) {
  constexpr size_t peepholes[] = {0, 1, Node::kNoInput, 2};
  size_t weights = layout.weights + gate, norm = layout.normWeights + gate;
  double biasScale = reader.node.input(norm)
                         ? reader.getScale(norm) * kNormalizedScale
                         : reader.getScale(0) * reader.getScale(weights);
  return {.weights = reader.getWeights(weights),
          .auxWeights = reader.getWeights(layout.auxWeights + gate),
          .recurrentWeights =
              reader.getWeights(layout.recurrentWeights() + gate),
          .peephole = reader.getWeights(layout.peepholes() + peepholes[gate]),
          .normWeights = reader.node.input(norm),
          .bias = reader.getBias(layout.biases() + gate, biasScale)};
}

static std::optional<Interval> toInterval(float clip) {
  return clip > 0 ? std::optional(Interval(-clip, clip)) : std::nullopt;
}

/// Where LiteRT's integer kernel differs from the float one.
static LogicalResult adjustForIntegers(RecurrentReader &reader, Layout layout,
                                       Lstm &lstm) {
  Node &node = reader.node;
  constexpr size_t kHidden = 4;
  Shape intermediates = toList(node.getOperator().intermediates());
  if (intermediates.size() != kHidden + 1)
    return node.error()
           << "an integer LSTM needs the converter's 5 intermediate "
              "tensors, for gates of 16 bits, but it has "
           << intermediates.size();
  FailureOr<RankedTensorType> hidden = node.getImporter().getTensors().getType(
      intermediates[kHidden], node.getLoc());
  if (failed(hidden))
    return failure();
  std::optional<Quantization> stored =
      Quantization::of(hidden->getElementType());
  std::optional<Quantization> output = reader.getQuantization(layout.state);
  if (!output || (lstm.projectionWeights && !stored))
    return node.error()
           << "the input is quantised, so the output state and the "
              "last intermediate tensor must be too";

  lstm.activation = [&node](Value x) { return node.make<TanhOp>(x); };
  if (!lstm.forgetGate.normWeights)
    lstm.gateClip = kIntegerGateRange;
  if (!lstm.projectionWeights)
    return success();
  lstm.hiddenType = hidden->getElementType();
  lstm.projectionBias =
      reader.getBias(layout.projection() + 1,
                     stored->getScale() * reader.getScale(layout.projection()));
  // It clips the stored integers, whatever their zero point.
  if (lstm.projectionClip) {
    double scale = output->getScale(), zero = output->getZeroPoint();
    double limit = std::min<double>(
        std::trunc(lstm.projectionClip->second / scale), output->max);
    lstm.projectionClip = {(-limit - zero) * scale, (limit - zero) * scale};
  }
  return success();
}

template <typename Table>
static FailureOr<Value> buildLayer(RecurrentReader &reader,
                                   const Options<Table> &options,
                                   const Sequence &sequence, Layout layout) {
  Node &node = reader.node;
  FailureOr<UnaryFunction> activation = node.getActivation(reader.activation);
  if (failed(activation))
    return failure();
  Lstm lstm;
  lstm.inputGate = readGate(reader, layout, 0);
  lstm.forgetGate = readGate(reader, layout, 1);
  lstm.cellGate = readGate(reader, layout, 2);
  lstm.outputGate = readGate(reader, layout, 3);
  lstm.projectionWeights = reader.getWeights(layout.projection());
  lstm.projectionBias = node.input(layout.projection() + 1);
  lstm.cellClip = toInterval(NN_OPTION(options, cell_clip));
  lstm.projectionClip = toInterval(NN_OPTION(options, proj_clip));
  lstm.activation = *activation;
  lstm.inputRange = reader.inputRange;
  if (reader.isInteger && failed(adjustForIntegers(reader, layout, lstm)))
    return failure();

  LstmState state{reader.getState(layout.state, sequence),
                  reader.getState(layout.state + 1, sequence)};
  FailureOr<Value> outputs = buildLstm(node, lstm, sequence, state);
  if (failed(outputs) || failed(node.update(layout.state, state.output)) ||
      failed(node.update(layout.state + 1, state.cell)))
    return failure();
  return outputs;
}

template <typename Table>
static LogicalResult buildForward(Node &node, const Options<Table> &options,
                                  bool isTimeMajor) {
  RecurrentReader reader(node, kForgetWeights, options);
  Sequence sequence{reader.getSequence(0, isTimeMajor), nullptr};
  FailureOr<Value> outputs =
      buildLayer(reader, options, sequence, {.normWeights = 20});
  return failed(outputs) ? failure() : reader.yield(*outputs, isTimeMajor);
}

/// The basic kernel also gives two tensors that it only worked in, and files
/// may store those as bare integers.
static Value asScratch(Node &node, size_t result, Value real, double scale,
                       int64_t zeroPoint) {
  auto storage =
      dyn_cast<IntegerType>(node.getResultType(result).getElementType());
  if (!storage || !(storage.isInteger(8) || storage.isInteger(16)))
    return real;
  Quantization type = Quantization::storedAs(storage);
  type.scales = {scale};
  type.zeroPoints = {std::clamp(zeroPoint, type.min, type.max)};
  return node.makeAs<StorageCastOp>(storage,
                                    quantize(node, real, type.getType()));
}

/// One step, with one matrix for the input and the last output together.
static LogicalResult buildBasic(Node &node) {
  enum : size_t { Output = 1, Weights, Bias, Cell };
  if (node.getInputs().size() != Cell + 1 || node.getResultCount() != 4 ||
      llvm::is_contained(node.getInputs(), Value()))
    return node.error() << "the basic kernel needs 5 inputs and 4 results";
  if (failed(node.checkRank(node.input(Cell), "the cell state", 2)) ||
      failed(node.checkRank(node.input(0), "the input", 2)))
    return failure();
  RecurrentReader reader(node, 0, node.options<LSTMOptions>());
  Value joined = node.concat({node.input(0), node.input(Output)}, 1);
  Value products = node.make<MatMulOp>(joined, node.input(Weights), Value(),
                                       /*transposeRhs=*/true);
  Value sums = node.make<AddOp>(
      products,
      reader.getBias(Bias, reader.getScale(0) * reader.getScale(Weights)));
  if (reader.isInteger)
    sums = node.clamp(sums, kIntegerGateRange.first, kIntegerGateRange.second);
  if (!sums)
    return failure();
  ArrayRef<int64_t> shape = shapeOf(node.input(Cell));
  if (shapeOf(node.input(Output)) != shape ||
      !shapeOf(sums).equals({shape[0], 4 * shape[1]}))
    return node.error() << "gates of shape " << formatList(shapeOf(sums))
                        << " do not fit states of shapes "
                        << formatList(shapeOf(node.input(Output))) << " and "
                        << formatList(shape);

  // Here the cell gate comes before the forget gate.
  auto gates = llvm::map_to_vector(Shape{0, 2, 1, 3}, [&](int64_t gate) {
    return node.slice(sums, {0, gate * shape[1]}, shape);
  });
  Lstm lstm;
  lstm.inputGate.weights = node.input(Weights);
  lstm.activation = [&](Value x) { return node.make<TanhOp>(x); };
  LstmState state{node.input(Output), node.input(Cell)};
  advanceLstm(node, lstm, node.concat(gates, 1), state);
  if (node.hasFailed() || failed(node.update(Output, state.output)) ||
      failed(node.update(Cell, state.cell)))
    return failure();
  return node.yield({state.output, state.cell,
                     asScratch(node, 2, joined, 1.0 / 128, 128),
                     asScratch(node, 3, sums, 1.0 / 4096, 0)});
}

static LogicalResult buildOneStep(Node &node) {
  auto options = node.options<LSTMOptions>();
  if (NN_OPTION(options, kernel_type) == LSTMKernelType::BASIC)
    return buildBasic(node);
  return buildForward(node, options, /*isTimeMajor=*/true);
}

static LogicalResult buildUnidirectional(Node &node) {
  auto options = node.options<UnidirectionalSequenceLSTMOptions>();
  return buildForward(node, options, NN_OPTION(options, time_major));
}

static LogicalResult buildBidirectional(Node &node) {
  constexpr size_t kAuxInput = 39;
  constexpr Layout layouts[] = {{.weights = 1, .state = 35, .auxWeights = 40},
                                {.weights = 18, .state = 37, .auxWeights = 44}};
  auto options = node.options<BidirectionalSequenceLSTMOptions>();
  RecurrentReader reader(node, kForgetWeights, options);
  SmallVector<Value> results;
  auto sequences = reader.getSequences(kAuxInput, layouts[0].auxWeights + 1,
                                       NN_OPTION(options, time_major));
  for (auto [sequence, layout] : llvm::zip(sequences, layouts)) {
    FailureOr<Value> outputs = buildLayer(reader, options, sequence, layout);
    if (failed(outputs))
      return failure();
    results.push_back(*outputs);
  }
  return reader.yield(results, NN_OPTION(options, time_major),
                      NN_OPTION(options, merge_outputs));
}

ArrayRef<OpEntry> getLstmOps() {
  static const OpEntry ops[] = {
      {"BIDIRECTIONAL_SEQUENCE_LSTM",
       {1, 48, Arity::kAny},
       buildBidirectional,
       "Float and hybrid"},
      {"LSTM",
       {1, 24, Arity::kAny},
       buildOneStep,
       "Float, hybrid and integer; the full and the basic kernel",
       Takes::StaticShapes},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM",
       {1, 24},
       buildUnidirectional,
       "Float, hybrid and integer"},
  };
  return ops;
}

} // namespace nn::tflite
