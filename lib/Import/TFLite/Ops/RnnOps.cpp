// Recurrent ops without gates.

#include "Import/TFLite/Ops/Utils/Recurrent.h"

using namespace mlir;

namespace nn::tflite {

/// The weights, recurrent weights, bias and state are the inputs from `first`.
static FailureOr<Value> buildLayer(RecurrentReader &reader,
                                   const Sequence &sequence, size_t first,
                                   size_t auxWeights) {
  Node &node = reader.node;
  FailureOr<UnaryFunction> activation = node.getActivation(reader.activation);
  if (failed(activation))
    return failure();
  Rnn rnn{.weights = reader.getWeights(first),
          .auxWeights = reader.getWeights(auxWeights),
          .recurrentWeights = reader.getWeights(first + 1),
          .bias = reader.getBias(first + 2,
                                 reader.getScale(0) * reader.getScale(first)),
          .activation = *activation,
          .inputRange = reader.inputRange};
  Value state = reader.getState(first + 3, sequence);
  FailureOr<Value> outputs = buildRnn(node, rnn, sequence, state);
  if (failed(outputs) || failed(node.update(first + 3, state)))
    return failure();
  return outputs;
}

static LogicalResult buildForward(RecurrentReader reader, bool isTimeMajor) {
  Sequence sequence{reader.getSequence(0, isTimeMajor), nullptr};
  FailureOr<Value> outputs = buildLayer(reader, sequence, 1, Node::kNoInput);
  return failed(outputs) ? failure() : reader.yield(*outputs, isTimeMajor);
}

static LogicalResult buildRnnStep(Node &node) {
  return buildForward({node, 1, node.options<RNNOptions>()}, true);
}

static LogicalResult buildSequenceRnn(Node &node) {
  auto options = node.options<SequenceRNNOptions>();
  return buildForward({node, 1, options}, NN_OPTION(options, time_major));
}

static LogicalResult buildBidirectionalRnn(Node &node) {
  enum : size_t {
    Forward = 1,
    Backward = 5,
    AuxInput = 9,
    ForwardAux,
    BackwardAux
  };
  auto options = node.options<BidirectionalSequenceRNNOptions>();
  RecurrentReader reader(node, Forward, options);
  auto sequences =
      reader.getSequences(AuxInput, ForwardAux, NN_OPTION(options, time_major));
  FailureOr<Value> forward =
      buildLayer(reader, sequences[0], Forward, ForwardAux);
  if (failed(forward))
    return failure();
  FailureOr<Value> backward =
      buildLayer(reader, sequences[1], Backward, BackwardAux);
  if (failed(backward))
    return failure();
  return reader.yield({*forward, *backward}, NN_OPTION(options, time_major),
                      NN_OPTION(options, merge_outputs));
}

static LogicalResult buildFilters(Node &node) {
  enum : size_t { FeatureWeights = 1, TimeWeights, Bias, State };
  auto options = node.options<SVDFOptions>();
  RecurrentReader reader(node, FeatureWeights, options);
  Svdf svdf{.featureWeights = reader.getWeights(FeatureWeights),
            .timeWeights = reader.getWeights(TimeWeights),
            .bias = reader.getBias(Bias, reader.getScale(State) *
                                             reader.getScale(TimeWeights)),
            .rank = NN_OPTION(options, rank),
            .inputRange = reader.inputRange};
  Value state = node.input(State);
  FailureOr<Value> output = buildSvdf(node, svdf, node.input(0), state);
  if (failed(output) || failed(node.update(State, state)))
    return failure();
  // LiteRT's integer kernel leaves the activation to the output's range.
  return node.yieldActivated(*output, reader.isInteger
                                          ? ActivationFunctionType::NONE
                                          : reader.activation);
}

ArrayRef<OpEntry> getRnnOps() {
  constexpr StringLiteral forms = "Float and hybrid";
  static const OpEntry ops[] = {
      {"BIDIRECTIONAL_SEQUENCE_RNN",
       {9, 12, Arity::kAny},
       buildBidirectionalRnn,
       forms},
      {"RNN", {5}, buildRnnStep, forms, Takes::StaticShapes},
      {"SVDF",
       {3, 5},
       buildFilters,
       "Float, hybrid and integer",
       Takes::StaticShapes},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", {5}, buildSequenceRnn, forms},
  };
  return ops;
}

} // namespace nn::tflite
