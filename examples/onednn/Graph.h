// A step's payload as plain data, whether it is a graph or a custom op.
#ifndef ONEDNN_GRAPH_H
#define ONEDNN_GRAPH_H

#include "nn/Runtime/driver.h"

#include <map>
#include <string>
#include <vector>

namespace onednn {

using Dims = std::vector<int64_t>;

struct Tensor {
  uint32_t source, index, dtype;
  Dims dims;
};

struct Node {
  std::string op, name;
  std::vector<uint32_t> inputs;
  uint32_t output = 0;
  std::map<std::string, Dims> integers;
  std::map<std::string, double> reals;
  std::map<std::string, std::string> words;
};

struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
};

/// Whether the payload has a form and a version that `readGraph` knows.
bool isReadable(const nn_driver_payload &payload);
Graph readGraph(const nn_driver_payload &payload);

} // namespace onednn

#endif // ONEDNN_GRAPH_H
