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
  return describe(
      input, NN_CUSTOM_CONSTANT,
      addConstant(packed ? unpackBlocks(packed) : getConstantElements(input)));
}

nn_custom_tensor PayloadWriter::describe(Value value, uint32_t source,
                                         uint32_t index) {
  return describe(value, source, index,
                  value ? shapeOf(value) : ArrayRef<int64_t>());
}

nn_custom_tensor PayloadWriter::describe(Value value, uint32_t source,
                                         uint32_t index,
                                         ArrayRef<int64_t> dims) {
  nn_custom_tensor tensor{};
  tensor.struct_size = sizeof tensor;
  tensor.source = source;
  tensor.index = index;
  if (!value)
    return tensor;
  tensor.dtype = getDataType(elementTypeOf(value)).code;
  tensor.rank = rankOf(value);
  tensor.dims_offset = append(dims);
  if (std::optional<Quantization> type = Quantization::of(value)) {
    tensor.scale_count = type->scales.size();
    tensor.quantized_axis = type->axis.value_or(0);
    tensor.scales_offset = append<double>(type->scales);
    tensor.zero_points_offset = append<int64_t>(type->zeroPoints);
  }
  return tensor;
}
