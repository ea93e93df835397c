#include "CustomPayload.h"

#include "nn/Dialect/Constants.h"
#include "nn/Dialect/Quantization.h"
#include "nn/Support/DataTypes.h"

using namespace mlir;
using namespace nn;

// Padding would make the bytes differ from one compile to the next.
static_assert(std::has_unique_object_representations_v<nn_custom_op> &&
              std::has_unique_object_representations_v<nn_custom_tensor>);

namespace {
class PayloadWriter {
public:
  Model::Payload write(CustomOp op) {
    payload.bytes.resize(sizeof(nn_custom_op));
    SmallVector<nn_custom_tensor> inputs, outputs;
    for (Value input : op.getInputs())
      inputs.push_back(describeInput(input));
    for (int64_t position : op.getOmitted())
      inputs.insert(inputs.begin() + position,
                    describe(nullptr, NN_CUSTOM_OMITTED, 0));
    for (OpResult output : op.getResults())
      outputs.push_back(
          describe(output, NN_CUSTOM_OUTPUT, output.getResultNumber()));

    std::string name = op.getName().str();
    StringRef options = op.getOptions();
    nn_custom_op header{
        .struct_size = sizeof header,
        .magic = NN_CUSTOM_OP_MAGIC,
        .version = NN_CUSTOM_OP_VERSION,
        .flags = 0,
        .input_count = static_cast<uint32_t>(inputs.size()),
        .output_count = static_cast<uint32_t>(outputs.size()),
        .inputs_offset = append<nn_custom_tensor>(inputs),
        .outputs_offset = append<nn_custom_tensor>(outputs),
        .name_offset = append(ArrayRef(name.c_str(), name.size() + 1)),
        .options_offset = append(ArrayRef(options.data(), options.size())),
        .options_bytes = options.size()};
    std::memcpy(payload.bytes.data(), &header, sizeof header);
    return std::move(payload);
  }

private:
  template <typename T>
  uint64_t append(ArrayRef<T> items) {
    uint64_t offset =
        llvm::alignTo(payload.bytes.size(), Model::Payload::kAlignment);
    payload.bytes.resize(offset);
    payload.bytes.append(reinterpret_cast<const char *>(items.begin()),
                         reinterpret_cast<const char *>(items.end()));
    return offset;
  }

  nn_custom_tensor describeInput(Value input) {
    if (auto argument = dyn_cast<BlockArgument>(input))
      return describe(input, NN_CUSTOM_INPUT, argument.getArgNumber());
    payload.constants.push_back(getConstantElements(input));
    return describe(input, NN_CUSTOM_CONSTANT, payload.constants.size() - 1);
  }

  nn_custom_tensor describe(Value value, nn_custom_source source,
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

  Model::Payload payload;
};
} // namespace

FailureOr<Model::Payload> nn::makeCustomPayload(RegionOp region) {
  CustomOp op = getCustomOp(region);
  if (llvm::count_if(region.getOps(), isPlaced) != 1 ||
      !llvm::all_of(op.getInputs(),
                    [](Value input) {
                      return isa<BlockArgument>(input) ||
                             getConstantElements(input);
                    }) ||
      !llvm::equal(region.front().back().getOperands(), op.getResults()))
    return region.emitOpError("must hold only its custom op and constants, "
                              "and yield that op's results");
  return PayloadWriter().write(op);
}
