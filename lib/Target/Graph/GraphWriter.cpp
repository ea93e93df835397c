#include "GraphWriter.h"

#include "PayloadWriter.h"
#include "SizeTable.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Runtime/driver.h"
#include "nn/Support/Diagnostics.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

namespace {
class GraphWriter : PayloadWriter {
public:
  GraphWriter(ValueRange inputs, ValueRange outputs,
              int64_t mostConstantBytes = INT64_MAX)
      : PayloadWriter(sizeof(nn_graph)), sizes(inputs.getTypes()),
        mostConstantBytes(mostConstantBytes) {
    for (auto [index, input] : llvm::enumerate(inputs))
      ports[input] = {NN_CUSTOM_INPUT, index};
    for (auto [index, output] : llvm::enumerate(outputs))
      ports[output] = {NN_CUSTOM_OUTPUT, index};
  }

  Payload write(ArrayRef<Operation *> ops) {
    auto nodes = llvm::map_to_vector(
        ops, [&](Operation *op) { return describeNode(*op); });
    ArrayRef<nn_graph_size> records = sizes.getRecords();
    return finish(nn_graph{
        .struct_size = sizeof(nn_graph),
        .magic = NN_GRAPH_MAGIC,
        .version = static_cast<uint32_t>(
            records.empty() ? NN_GRAPH_VERSION : NN_GRAPH_DYNAMIC_VERSION),
        .flags = 0,
        .tensor_count = static_cast<uint32_t>(tensors.size()),
        .node_count = static_cast<uint32_t>(nodes.size()),
        .tensors_offset = append<nn_graph_tensor>(tensors),
        .nodes_offset = append<nn_graph_node>(nodes),
        .size_count = records.size(),
        .sizes_offset = append(records)});
  }

  uint32_t countInputs() const { return sizes.countInputs(); }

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
        .Case([&](DimsAttr list) {
          auto values = llvm::map_to_vector(
              list.getDims(), [&](Dim size) { return sizes.indexOf(size); });
          return record(NN_GRAPH_SIZES, values.size(), append<int64_t>(values));
        })
        .Default([&](Attribute list) {
          return integers(cast<DenseI64ArrayAttr>(list));
        });
  }

  uint32_t indexOf(Value value) {
    auto [entry, isNew] = indices.try_emplace(value, tensors.size());
    if (isNew)
      tensors.push_back(describeTensor(value));
    return entry->second;
  }

  nn_graph_tensor describeTensor(Value value) {
    auto dims = llvm::map_to_vector(dimsOf(value), [&](Dim size) {
      return size.isStatic() ? size.getStatic() : -1 - sizes.indexOf(size);
    });
    if (auto port = ports.find(value); port != ports.end())
      return describe(value, port->second.first, port->second.second, dims);
    if (isComputed(value))
      return describe(value, NN_GRAPH_TEMPORARY, 0, dims);
    if (getByteSize(value.getType()) <= mostConstantBytes)
      return describeInput(value);
    return describe(value, NN_CUSTOM_CONSTANT,
                    addConstant(TypeAttr::get(value.getType())));
  }

  SizeTable sizes;
  int64_t mostConstantBytes;
  /// The source and the index of each input and output.
  DenseMap<Value, std::pair<uint32_t, uint32_t>> ports;
  SmallVector<nn_graph_tensor> tensors;
  DenseMap<Value, uint32_t> indices;
};
} // namespace

Payload nn::writeGraph(RegionOp region) {
  Block &body = region.front();
  return GraphWriter(body.getArguments(), body.back().getOperands())
      .write(llvm::to_vector(
          llvm::make_pointer_range(llvm::make_filter_range(body, isPlaced))));
}

Question nn::writeGraphQuestion(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> asked(llvm::from_range, ops);
  auto isOutside = [&](Operation *op) { return !asked.contains(op); };
  SetVector<Value> inputs;
  SmallVector<Value> outputs;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      if (isOutside(operand.getDefiningOp()) &&
          (isa<BlockArgument>(operand) || isComputed(operand)))
        inputs.insert(operand);
    if (llvm::any_of(op->getUsers(), isOutside))
      outputs.push_back(op->getResult(0));
  }
  GraphWriter writer(inputs.getArrayRef(), outputs, NN_CHECKED_CONSTANT_BYTES);
  Payload payload = writer.write(ops);
  return {std::move(payload), writer.countInputs(), uint32_t(outputs.size())};
}
