#include "PayloadWriter.h"
#include "nn/Target/Backends.h"

#include "nn/Dialect/IR/Schedule.h"
#include "nn/Runtime/graph.h"
#include "nn/Support/Diagnostics.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

namespace {
class GraphWriter : PayloadWriter {
public:
  explicit GraphWriter(RegionOp region)
      : PayloadWriter(sizeof(nn_graph)), body(region.front()) {}

  Payload write() {
    SmallVector<nn_graph_node> nodes;
    for (Operation &op : llvm::make_filter_range(body, isPlaced))
      nodes.push_back(describeNode(op));
    return finish(
        nn_graph{.struct_size = sizeof(nn_graph),
                 .magic = NN_GRAPH_MAGIC,
                 .version = NN_GRAPH_VERSION,
                 .flags = 0,
                 .tensor_count = static_cast<uint32_t>(tensors.size()),
                 .node_count = static_cast<uint32_t>(nodes.size()),
                 .tensors_offset = append<nn_graph_tensor>(tensors),
                 .nodes_offset = append<nn_graph_node>(nodes)});
  }

private:
  nn_graph_node describeNode(Operation &op) {
    auto inputs = llvm::map_to_vector(
        op.getOperands(), [&](Value input) { return indexOf(input); });
    SmallVector<nn_graph_attribute> attributes;
    for (StringAttr name : op.getName().getAttributeNames())
      attributes.push_back(describeAttribute(name, op.getAttr(name)));
    return {.struct_size = sizeof(nn_graph_node),
            .input_count = static_cast<uint32_t>(inputs.size()),
            .output = indexOf(op.getResult(0)),
            .attribute_count = static_cast<uint32_t>(attributes.size()),
            .op_offset = appendText(op.getName().getStringRef()),
            .name_offset = appendText(toOneLine(nn::describeNode(op.getLoc()))),
            .inputs_offset = append<uint32_t>(inputs),
            .attributes_offset = append<nn_graph_attribute>(attributes)};
  }

  nn_graph_attribute describeAttribute(StringRef name, Attribute attribute) {
    auto record = [&](nn_graph_attribute_kind kind, uint64_t count,
                      uint64_t offset) {
      return nn_graph_attribute{sizeof(nn_graph_attribute), kind, count,
                                appendText(name), offset};
    };
    auto integers = [&](ArrayRef<int64_t> values) {
      return record(NN_GRAPH_INTEGERS, values.size(), append(values));
    };
    // A flag that is not set has no attribute.
    if (!attribute || isa<UnitAttr>(attribute))
      return integers(int64_t(bool(attribute)));
    return TypeSwitch<Attribute, nn_graph_attribute>(attribute)
        .Case([&](IntegerAttr value) { return integers(value.getInt()); })
        .Case([&](FloatAttr value) {
          return record(NN_GRAPH_REALS, 1,
                        append<double>(value.getValueAsDouble()));
        })
        .Case<ActivationAttr, ReductionAttr, PadModeAttr>([&](auto value) {
          StringRef word = stringifyEnum(value.getValue());
          return record(NN_GRAPH_WORD, word.size(), appendText(word));
        })
        .Default([&](Attribute list) {
          return integers(cast<DenseI64ArrayAttr>(list));
        });
  }

  uint32_t indexOf(Value value) {
    auto [entry, isNew] = indices.try_emplace(value, tensors.size());
    if (isNew)
      tensors.push_back(isComputed(value) ? describeResult(value)
                                          : describeInput(value));
    return entry->second;
  }

  nn_graph_tensor describeResult(Value result) {
    for (OpOperand &output : body.back().getOpOperands())
      if (output.get() == result)
        return describe(result, NN_CUSTOM_OUTPUT, output.getOperandNumber());
    return describe(result, NN_GRAPH_TEMPORARY, 0);
  }

  Block &body;
  SmallVector<nn_graph_tensor> tensors;
  DenseMap<Value, uint32_t> indices;
};
} // namespace

/// The ops that nn/Runtime/graph.h defines.
constexpr StringLiteral kPortableOps[] = {
    "nn.conv2d",
    "nn.depthwise_conv2d",
    "nn.transpose_conv2d",
    "nn.matmul",
    "nn.max_pool2d",
    "nn.avg_pool2d",
    "nn.add",
    "nn.sub",
    "nn.mul",
    "nn.div",
    "nn.max",
    "nn.min",
    "nn.prelu",
    "nn.abs",
    "nn.neg",
    "nn.exp",
    "nn.log",
    "nn.sqrt",
    "nn.rsqrt",
    "nn.tanh",
    "nn.sigmoid",
    "nn.hard_swish",
    "nn.gelu",
    "nn.clamp",
    "nn.softmax",
    "nn.layer_norm",
    "nn.reduce",
    "nn.copy",
    "nn.reshape",
    "nn.transpose",
    "nn.concat",
    "nn.slice",
    "nn.pad",
    "nn.quantize",
    "nn.dequantize",
};

namespace {
struct GraphBackend : DeviceBackend {
  StringRef getPayloadFormat() const override { return "graph"; }

  std::string checkOpName(StringRef name) const override {
    if (llvm::is_contained(kPortableOps, name))
      return {};
    return ("a portable graph cannot hold " + name +
            (name == CustomOp::getOperationName()
                 ? "; give custom ops a device of their own, which may have "
                   "the same driver"
                 : " (nn/Runtime/graph.h lists its ops)"))
        .str();
  }

  StringRef checkOp(Operation *op) const override {
    return requireFixedShapes(op);
  }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    RegionOp region = request.region;
    DenseSet<Value> outputs;
    for (Value output : region.front().back().getOperands())
      if (!isComputed(output) || !outputs.insert(output).second)
        return region.emitOpError("must yield results of its ops, and each "
                                  "only once, to be a portable graph");
    return Payloads{GraphWriter(region).write()};
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createGraphBackend() {
  return std::make_unique<GraphBackend>();
}
