#include "PayloadWriter.h"

#include "nn/Dialect/Utils/BlockWeights.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Support/DataTypes.h"

using namespace mlir;
using namespace nn;

uint64_t PayloadWriter::appendText(StringRef text) {
  uint64_t offset = append(ArrayRef(text.data(), text.size()));
  payload.bytes.push_back('\0');
  return offset;
}

nn_custom_tensor PayloadWriter::describeInput(Value input) {
  if (auto argument = dyn_cast<BlockArgument>(input))
    return describe(input, NN_CUSTOM_INPUT, argument.getArgNumber());
  auto packed = input.getDefiningOp<BlockConstantOp>();
  payload.constants.push_back(packed ? unpackBlocks(packed)
                                     : getConstantElements(input));
  return describe(input, NN_CUSTOM_CONSTANT, payload.constants.size() - 1);
}

nn_custom_tensor PayloadWriter::describe(Value value, uint32_t source,
                                         uint32_t index) {
  nn_custom_tensor tensor{};
  tensor.struct_size = sizeof tensor;
  tensor.source = source;
  tensor.index = index;
  if (!value)
    return tensor;
  tensor.dtype = getDataType(elementTypeOf(value)).code;
  tensor.rank = rankOf(value);
  tensor.dims_offset = append(shapeOf(value));
  if (std::optional<Quantization> type = Quantization::of(value)) {
    tensor.scale_count = type->scales.size();
    tensor.quantized_axis = type->axis.value_or(0);
    tensor.scales_offset = append<double>(type->scales);
    tensor.zero_points_offset = append<int64_t>(type->zeroPoints);
  }
  return tensor;
}
