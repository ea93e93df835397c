// A step's payload as plain data, whether it is a graph or a custom op.
#ifndef ONEDNN_GRAPH_H
#define ONEDNN_GRAPH_H

#include "nn/Runtime/driver.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace onednn {

using Dims = std::vector<int64_t>;

struct Tensor {
  uint32_t source, index, dtype;
  Dims dims;
  /// Empty unless it is quantised.
  std::vector<double> scales;
  std::vector<int64_t> zeroPoints;
  uint32_t quantizedAxis;
};

struct Node {
  std::string op, name;
  std::vector<uint32_t> inputs;
  uint32_t output = 0;
  std::map<std::string, Dims> integers;
  std::map<std::string, double> reals;
  std::map<std::string, std::string> words;
  /// Those of `integers` that hold indices into the graph's sizes.
  std::set<std::string> dynamic;
};

struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  /// Empty if all shapes are static.
  std::vector<nn_graph_size> sizes;
};

/// Whether the payload has a form and a version that `readGraph` knows.
bool isReadable(const nn_driver_payload &payload);
Graph readGraph(const nn_driver_payload &payload);

/// The value of each of the graph's sizes, in a run with these inputs.
Dims computeSizes(const Graph &graph, const nn_driver_tensor *inputs);
/// The static graph that has these values in place of its sizes.
Graph fixSizes(Graph graph, const Dims &values);

} // namespace onednn

#endif // ONEDNN_GRAPH_H
