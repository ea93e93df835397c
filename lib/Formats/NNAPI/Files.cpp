#include "nn/Formats/NNAPI/Files.h"

#include "nn/Formats/NNAPI/Checks.h"

#include "nn/Formats/NNAPI/Schema_generated.h"

#include "Reading.h"
#include <map>

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

namespace nn::nnapi {

using Graphs = std::vector<std::shared_ptr<const Graph>>;

namespace {
class GraphWriter {
public:
  explicit GraphWriter(const Graph &main) : builder(measure(main)) {}

  File write(const Graph &main) {
    add(main);
    FinishModelBuffer(builder, file::CreateModelDirect(builder, &graphs));
    auto buffer =
        std::make_shared<flatbuffers::DetachedBuffer>(builder.Release());
    return {std::as_bytes(std::span(buffer->data(), buffer->size())), buffer};
  }

private:
  /// At least the size of the file, so that its buffer never has to grow.
  size_t measure(const Graph &graph) {
    constexpr size_t overhead = 128, word = sizeof(uint32_t);
    if (!numbers.try_emplace(&graph, -1).second)
      return 0;
    size_t bytes =
        overhead + word * (graph.inputs.size() + graph.outputs.size());
    for (const Operand &each : graph.operands)
      bytes += overhead + each.data.size() + each.extensionData.size() +
               word * (each.sizes.size() + each.channelScales.size()) +
               (each.subgraph ? measure(*each.subgraph) : 0);
    for (const Operation &each : graph.operations)
      bytes += overhead + each.customName.size() +
               word * (each.inputs.size() + each.outputs.size());
    if (bytes >= FLATBUFFERS_MAX_BUFFER_SIZE)
      fail(ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
           "a model must be smaller than 2 GiB");
    return bytes;
  }

  int32_t add(const Graph &graph) {
    if (numbers[&graph] >= 0)
      return numbers[&graph];
    std::vector<Offset<file::Operand>> operands;
    std::vector<Offset<file::Operation>> operations;
    operands.reserve(graph.operands.size());
    operations.reserve(graph.operations.size());
    for (const Operand &operand : graph.operands)
      operands.push_back(add(operand));
    for (const Operation &each : graph.operations)
      operations.push_back(
          file::CreateOperationDirect(builder, each.type, &each.inputs,
                                      &each.outputs, each.customName.c_str()));
    graphs.push_back(file::CreateGraphDirect(builder, &operands, &operations,
                                             &graph.inputs, &graph.outputs));
    return numbers[&graph] = graphs.size() - 1;
  }

  Offset<file::Operand> add(const Operand &operand) {
    int32_t subgraph = operand.subgraph ? add(*operand.subgraph) : -1;
    auto data = builder.CreateVector(
        reinterpret_cast<const uint8_t *>(operand.data.data()),
        operand.data.size());
    auto sizes = builder.CreateVector(operand.sizes);
    auto scales = builder.CreateVector(operand.channelScales);
    auto extensionData = builder.CreateVector(operand.extensionData);
    return file::CreateOperand(builder, operand.type, sizes, operand.scale,
                               operand.zeroPoint, scales, operand.channelAxis,
                               file::Lifetime(operand.lifetime), data, subgraph,
                               operand.extensionElementBytes, extensionData);
  }

  std::map<const Graph *, int32_t> numbers;
  FlatBufferBuilder builder;
  std::vector<Offset<file::Graph>> graphs;
};
} // namespace

File writeGraph(const Graph &graph) { return GraphWriter(graph).write(graph); }

static Operand read(const file::Operand &stored, const Graphs &earlier) {
  Operand operand{.type = stored.type(),
                  .sizes = toList(stored.sizes()),
                  .scale = stored.scale(),
                  .zeroPoint = stored.zero_point(),
                  .channelScales = toList(stored.channel_scales()),
                  .channelAxis = stored.channel_axis(),
                  .lifetime = Lifetime(stored.lifetime()),
                  .extensionElementBytes = stored.extension_element_bytes(),
                  .extensionData = toList(stored.extension_data())};
  checkType(operand);
  requireData(operand.lifetime <= Lifetime::Omitted, "a lifetime is unknown");
  if (!operand.channelScales.empty())
    checkChannelScales(operand);
  if (stored.data())
    operand.data =
        std::as_bytes(std::span(stored.data()->data(), stored.data()->size()));
  if (stored.subgraph() >= 0) {
    requireData(stored.subgraph() < std::ssize(earlier) &&
                    operand.type == ANEURALNETWORKS_MODEL,
                "only a MODEL can refer to a graph, and to an earlier one");
    operand.subgraph = earlier[stored.subgraph()];
  } else if (operand.lifetime == Lifetime::Constant) {
    checkValue(operand, operand.data.size());
  }
  return operand;
}

static Graph read(const file::Graph &stored, const Graphs &earlier) {
  Graph graph{.inputs = toList(stored.inputs()),
              .outputs = toList(stored.outputs())};
  for (const file::Operand *operand : *stored.operands())
    graph.operands.push_back(read(*operand, earlier));
  checkIndices(graph, graph.inputs);
  checkIndices(graph, graph.outputs);
  for (const file::Operation *each : *stored.operations()) {
    graph.operations.push_back(
        {.type = each->type(),
         .inputs = toList(each->inputs()),
         .outputs = toList(each->outputs()),
         .customName = flatbuffers::GetString(each->custom_name())});
    checkOperation(graph, graph.operations.back());
  }
  finishGraph(graph);
  return graph;
}

std::shared_ptr<const Graph> readGraph(Bytes bytes, std::string &error) {
  try {
    Graphs graphs;
    for (const file::Graph *graph :
         *verify<file::Model>(bytes, file::ModelIdentifier()).graphs())
      graphs.push_back(std::make_shared<Graph>(read(*graph, graphs)));
    requireData(!graphs.empty(), "the model has no graph");
    return graphs.back();
  } catch (const Error &invalid) {
    error = invalid.what();
    return nullptr;
  }
}

} // namespace nn::nnapi
