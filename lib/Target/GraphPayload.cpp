#include "PayloadWriter.h"
#include "Payloads.h"

#include "nn/Runtime/graph.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Drivers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

namespace {
class GraphWriter : PayloadWriter {
public:
  explicit GraphWriter(RegionOp region)
      : PayloadWriter(sizeof(nn_graph)), body(region.front()) {}

  Model::Payload write() {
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

static bool hasDynamicSizes(Operation &op) {
  return llvm::any_of(
             llvm::concat<Value>(op.getOperands(), op.getResults()),
             [](Value tensor) { return !dimsOf(tensor).isStatic(); }) ||
         llvm::any_of(op.getAttrs(), [](NamedAttribute attribute) {
           return isa<DimsAttr>(attribute.getValue());
         });
}

static LogicalResult checkIsPortable(RegionOp region) {
  auto refuse = [&](Operation &op) {
    return emitError(op.getLoc())
           << "device '" << region.getDevice()
           << "' takes a portable graph, which cannot hold " << op.getName();
  };
  for (Operation &op : llvm::make_filter_range(region.front(), isPlaced)) {
    if (!llvm::is_contained(kPortableOps, op.getName().getStringRef()))
      return refuse(op) << "; leave it out of the device's ops";
    if (hasDynamicSizes(op))
      return refuse(op) << " with dynamic sizes; fix them with --input-shape, "
                           "or leave it out of the device's ops";
  }
  DenseSet<Value> outputs;
  for (Value output : region.front().back().getOperands())
    if (!isComputed(output) || !outputs.insert(output).second)
      return region.emitOpError("must yield results of its ops, and each only "
                                "once, to be a portable graph");
  return success();
}

FailureOr<Model::Payload> nn::makeGraphPayload(RegionOp region) {
  if (failed(checkIsPortable(region)))
    return failure();
  return GraphWriter(region).write();
}
