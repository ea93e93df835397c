// Recurrent layers as graph ops. Only the number of steps may be dynamic.
//
// All values are real: quantised ones come as the results of `nn.dequantize`,
// so that their products run in integers. Weights are [units, inputs], and
// sequences are [time, batch, features]. An optional value may be null. The
// builders check shapes, and fail after an error at the builder's location.
#ifndef NN_BUILDERS_RECURRENT_H
#define NN_BUILDERS_RECURRENT_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// Whether a product first quantises its real input, as dynamic-range models
/// do.
enum class InputRange { Unchanged, Symmetric, Asymmetric };

using UnaryFunction = std::function<mlir::Value(mlir::Value)>;
using Interval = std::pair<float, float>;

struct Sequence {
  mlir::Value input;
  /// Optional: more features for each step, which have weights of their own.
  mlir::Value auxInput;
  /// Takes the steps from last to first. The outputs keep the input's order.
  bool isReversed = false;
};

/// output = activation(input * weights + output * recurrentWeights + bias)
struct Rnn {
  mlir::Value weights, auxWeights, recurrentWeights, bias;
  UnaryFunction activation;
  InputRange inputRange = InputRange::Unchanged;
};

/// Returns each step's output. `state`, [batch, units], becomes the last one.
mlir::FailureOr<mlir::Value> buildRnn(GraphBuilder &b, const Rnn &rnn,
                                      const Sequence &sequence,
                                      mlir::Value &state);

struct LstmGate {
  mlir::Value weights, auxWeights;
  /// [units, outputs], or [units] for the diagonal of that.
  mlir::Value recurrentWeights;
  /// All optional, and [units]. With `normWeights`, the gate is normalised over
  /// its units and scaled by them before the bias is added.
  mlir::Value peephole, normWeights, bias;
};

struct Lstm {
  /// Without weights, the input gate is one minus the forget gate.
  LstmGate inputGate, forgetGate, cellGate, outputGate;
  /// Optional, [outputs, units] and [outputs].
  mlir::Value projectionWeights, projectionBias;
  std::optional<Interval> cellClip, projectionClip;
  /// Of the cell gate, and of the cell on its way to the output.
  UnaryFunction activation;
  InputRange inputRange = InputRange::Unchanged;

  // For integer models, whose state is rounded to its own type at each step.
  /// The gates' sums saturate at this after each term.
  std::optional<Interval> gateClip;
  /// The quantised element type of what enters the projection.
  mlir::Type hiddenType;
};

struct LstmState {
  /// [batch, outputs] and [batch, units].
  mlir::Value output, cell;
};

/// Returns each step's output, and advances `state`.
mlir::FailureOr<mlir::Value> buildLstm(GraphBuilder &b, const Lstm &lstm,
                                       const Sequence &sequence,
                                       LstmState &state);

/// Advances `state` by one step, from each gate's products with the input and
/// the last output: [batch, gates * units], in the order of `Lstm`'s gates. It
/// is for layers that form those themselves, and it checks no shapes.
void advanceLstm(GraphBuilder &b, const Lstm &lstm, mlir::Value products,
                 LstmState &state);

/// A filter over features, and then one over the last few steps of its result.
struct Svdf {
  /// [filters, inputs] and [filters, memory].
  mlir::Value featureWeights, timeWeights;
  /// Optional, [filters / rank].
  mlir::Value bias;
  /// The number of filters that add up to one output.
  int64_t rank = 1;
  InputRange inputRange = InputRange::Unchanged;
};

/// One step, of [batch, inputs]. `state` is [batch, filters * memory].
mlir::FailureOr<mlir::Value> buildSvdf(GraphBuilder &b, const Svdf &svdf,
                                       mlir::Value input, mlir::Value &state);

} // namespace nn

#endif // NN_BUILDERS_RECURRENT_H
