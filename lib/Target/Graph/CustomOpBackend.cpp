#include "PayloadWriter.h"
#include "nn/Target/Backends.h"

#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

static Payload writeCustomOp(CustomOp op) {
  PayloadWriter writer(sizeof(nn_custom_op));
  SmallVector<nn_custom_tensor> inputs, outputs;
  for (Value input : op.getInputs())
    inputs.push_back(writer.describeInput(input));
  for (int64_t position : op.getOmitted())
    inputs.insert(inputs.begin() + position,
                  writer.describe(nullptr, NN_CUSTOM_OMITTED, 0));
  for (OpResult output : op.getResults())
    outputs.push_back(
        writer.describe(output, NN_CUSTOM_OUTPUT, output.getResultNumber()));

  StringRef options = op.getOptions();
  return writer.finish(nn_custom_op{
      .struct_size = sizeof(nn_custom_op),
      .magic = NN_CUSTOM_OP_MAGIC,
      .version = NN_CUSTOM_OP_VERSION,
      .flags = 0,
      .input_count = static_cast<uint32_t>(inputs.size()),
      .output_count = static_cast<uint32_t>(outputs.size()),
      .inputs_offset = writer.append<nn_custom_tensor>(inputs),
      .outputs_offset = writer.append<nn_custom_tensor>(outputs),
      .name_offset = writer.appendText(op.getName()),
      .options_offset = writer.append(ArrayRef(options.data(), options.size())),
      .options_bytes = options.size()});
}

namespace {
struct CustomOpBackend : DeviceBackend {
  std::string checkOpName(StringRef name) const override {
    return name == CustomOp::getOperationName()
               ? ""
               : "its driver is not built in, and takes only custom ops";
  }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    RegionOp region = request.region;
    CustomOp op = getCustomOp(region);
    if (!op || llvm::count_if(region.getOps(), isPlaced) != 1 ||
        llvm::any_of(op.getInputs(), isComputed) ||
        !llvm::equal(region.front().back().getOperands(), op.getResults()))
      return region.emitOpError("must hold only its custom op and constants, "
                                "and yield that op's results");
    return Payloads{writeCustomOp(op)};
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createCustomOpBackend() {
  return std::make_unique<CustomOpBackend>();
}
