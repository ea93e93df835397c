// What the builders of LSTM, RNN and SVDF ops share.
#ifndef NN_IMPORT_TFLITE_OPS_UTILS_RECURRENT_H
#define NN_IMPORT_TFLITE_OPS_UTILS_RECURRENT_H

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Complex.h"
#include "nn/Builders/Recurrent.h"
#include "nn/Dialect/Utils/Quantization.h"

namespace nn::tflite {

/// Reads the inputs of a recurrent op, whose form follows from the types of
/// its input 0 and of one of its weights: float, hybrid or integer.
class RecurrentReader {
public:
  template <typename Table>
  RecurrentReader(Node &node, size_t weights, const Options<Table> &options)
      : node(node), isInteger(getQuantization(0)),
        activation(NN_OPTION(options, fused_activation_function)) {
    bool isAsymmetric = NN_OPTION(options, asymmetric_quantize_inputs);
    if (!isInteger && getQuantization(weights))
      inputRange =
          isAsymmetric ? InputRange::Asymmetric : InputRange::Symmetric;
  }

  /// All give null for an input that is left out.
  std::optional<Quantization> getQuantization(size_t index) const;
  mlir::Value getWeights(size_t index);
  /// An integer bias is made real with `scale`, which follows from the op.
  mlir::Value getBias(size_t index, double scale);
  /// Of a per-tensor input, or 1.
  double getScale(size_t index) const;
  /// With a row for each of the batch, as LiteRT asks only for the right size.
  mlir::Value getState(size_t index, const Sequence &sequence);
  /// In time-major order. A matrix is one step.
  mlir::Value getSequence(size_t index, bool isTimeMajor);

  /// The forward and the backward sequence of a bidirectional op.
  std::array<Sequence, 2> getSequences(size_t auxInput, size_t auxWeights,
                                       bool isTimeMajor);
  /// Sets the results, in the layout of input 0.
  mlir::LogicalResult yield(llvm::ArrayRef<mlir::Value> sequences,
                            bool isTimeMajor, bool merge = false);

  Node &node;
  const bool isInteger;
  const ActivationFunctionType activation;
  InputRange inputRange = InputRange::Unchanged;
};

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_OPS_UTILS_RECURRENT_H
