#ifndef NN_FORMATS_KEPTTENSORS_H
#define NN_FORMATS_KEPTTENSORS_H

#include <string_view>

namespace nn {

/// `--keep-tensors` adds outputs after a model's own, in the order of their
/// nodes. Each one's name is this and the tensor's ONNX name or TFLite index.
inline constexpr std::string_view kKeptTensorPrefix = "tensor:";
/// Its signature name is this and its node's name.
inline constexpr std::string_view kKeptNodePrefix = "node:";

enum class KeptTensors {
  None,
  Outputs,
  /// Each quantised one of static shape is also an input of that name, which
  /// the later nodes read in its place. Given a reference's, they inherit no
  /// rounding errors.
  OutputsAndInputs
};

} // namespace nn

#endif // NN_FORMATS_KEPTTENSORS_H
