#include "Normalize.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace nn::onnx {
namespace {

class TopologicalSorter {
public:
  TopologicalSorter(proto::Graph &graph, MLIRContext *context)
      : graph(graph), context(context), entries(graph.nodes_size()) {}

  LogicalResult run() {
    if (failed(findProducers()) || failed(markNeeded()))
      return failure();
    for (int index : llvm::seq(graph.nodes_size()))
      if (entries[index].state == State::Needed && failed(place(index)))
        return failure();
    google::protobuf::RepeatedPtrField<proto::Node> sorted;
    for (int index : order)
      *sorted.Add() = std::move(*graph.mutable_nodes(index));
    graph.mutable_nodes()->Swap(&sorted);
    nodeCount += graph.nodes_size();
    return success();
  }

  /// What the graph reads from those around it.
  std::vector<std::string> outerNames;
  int64_t nodeCount = 0;

private:
  static constexpr int kGiven = -1;
  enum class State { Unused, Needed, Open, Placed };
  struct Entry {
    State state = State::Unused;
    /// The nodes that it reads, and that have yet to be visited.
    SmallVector<int, 4> sources;
  };

  InFlightDiagnostic diagnose(int index) {
    return emitError(locate(graph.nodes(index), context));
  }

  LogicalResult findProducers() {
    for (const proto::Port &input : graph.inputs())
      producers[input.name()] = kGiven;
    for (const proto::Tensor &tensor : graph.initializers())
      producers[tensor.name()] = kGiven;
    for (const proto::SparseTensor &tensor : graph.sparse_initializers())
      producers[tensor.values().name()] = kGiven;
    for (int index : llvm::seq(graph.nodes_size()))
      for (const std::string &name : graph.nodes(index).outputs())
        if (!name.empty() && !producers.try_emplace(name, index).second)
          return diagnose(index) << "the graph defines '" << name << "' twice";
    return success();
  }

  void addSource(const std::string &name, SmallVectorImpl<int> &sources) {
    auto found = producers.find(name);
    if (found == producers.end())
      outerNames.push_back(name);
    else if (found->second != kGiven)
      sources.push_back(found->second);
  }

  LogicalResult markNeeded() {
    SmallVector<int> pending;
    for (const proto::Port &output : graph.outputs())
      addSource(output.name(), pending);
    while (!pending.empty()) {
      int index = pending.pop_back_val();
      Entry &entry = entries[index];
      if (std::exchange(entry.state, State::Needed) == State::Needed)
        continue;
      proto::Node &node = *graph.mutable_nodes(index);
      for (const std::string &name : node.inputs())
        addSource(name, entry.sources);
      for (proto::Attribute &attribute : *node.mutable_attributes()) {
        if (!attribute.has_graph())
          continue;
        TopologicalSorter inner(*attribute.mutable_graph(), context);
        if (failed(inner.run()))
          return failure();
        nodeCount += inner.nodeCount;
        for (const std::string &name : inner.outerNames)
          addSource(name, entry.sources);
      }
      pending.append(entry.sources);
    }
    return success();
  }

  /// Depth first, on a stack of its own, since a chain may be very long.
  LogicalResult place(int root) {
    SmallVector<int> path{root};
    while (!path.empty()) {
      Entry &entry = entries[path.back()];
      entry.state = State::Open;
      if (entry.sources.empty()) {
        entry.state = State::Placed;
        order.push_back(path.pop_back_val());
        continue;
      }
      int source = entry.sources.pop_back_val();
      if (entries[source].state == State::Open)
        return diagnose(source) << "the node depends on its own result";
      if (entries[source].state == State::Needed)
        path.push_back(source);
    }
    return success();
  }

  proto::Graph &graph;
  MLIRContext *context;
  std::vector<Entry> entries;
  llvm::StringMap<int> producers;
  std::vector<int> order;
};

} // namespace

FailureOr<int64_t> sortNodes(proto::Graph &graph, MLIRContext *context) {
  TopologicalSorter sorter(graph, context);
  if (failed(sorter.run()))
    return failure();
  return sorter.nodeCount;
}

} // namespace nn::onnx
