// What the real and the quantised LSTM share.

#ifndef NN_IMPORT_NNAPI_OPS_LSTM_H
#define NN_IMPORT_NNAPI_OPS_LSTM_H

#include "Import/NNAPI/Node.h"

namespace nn::nnapi {

/// Where the inputs of an LSTM lie, counted from its first weight.
struct LstmInputs {
  /// Each is followed by the forget, cell and output gate's.
  static constexpr size_t kWeights = 0, kRecurrent = 4, kBiases = 11;
  /// The cell gate has none.
  static constexpr size_t kPeepholes = 8;
  static constexpr size_t kProjection = 15, kProjectionBias = 16;

  /// Fails unless the optional parts are each whole or absent. `norms` is the
  /// position of the four layer-norm weights.
  static bool check(Node &node, size_t first, size_t norms);
};

} // namespace nn::nnapi

#endif // NN_IMPORT_NNAPI_OPS_LSTM_H
