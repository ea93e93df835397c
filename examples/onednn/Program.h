#ifndef ONEDNN_PROGRAM_H
#define ONEDNN_PROGRAM_H

#include "Graph.h"

#include <dnnl.hpp>

namespace onednn {

/// One of a primitive's arguments: a tensor of the graph, seen with a layout.
struct Operand {
  int role; ///< Such as DNNL_ARG_SRC.
  uint32_t tensor;
  dnnl::memory::desc layout;
  /// For a constant, the layout that the primitive wants it repacked to.
  dnnl::memory::desc packed = {};
};

struct Kernel {
  dnnl::primitive primitive;
  std::vector<Operand> operands;
};

/// Throws if oneDNN has nothing for the node.
Kernel lower(const Graph &graph, const Node &node, const dnnl::engine &engine);

/// Why `lower` would throw, or empty. With dynamic sizes it can only tell of
/// the op and the types.
std::string findRefusal(const Graph &graph, const Node &node,
                        const dnnl::engine &engine);

/// `bytes` of oneDNN's memory.
dnnl::memory allocateBytes(uint64_t bytes, const dnnl::engine &engine);

/// The address of each of a payload's constants.
using Constants = std::vector<const void *>;

/// A static graph, compiled, for one thread at a time. The memory of its inputs
/// and outputs is a dnnl::memory.
class Program {
public:
  Program(Graph source, const Constants &constants, const dnnl::engine &engine);
  void run(const nn_driver_tensor *inputs, const nn_driver_tensor *outputs);

private:
  struct Call {
    dnnl::primitive primitive;
    std::unordered_map<int, dnnl::memory> arguments;
  };
  /// A view of one of the step's inputs or outputs, which each run points anew.
  struct Port {
    bool isInput;
    uint32_t index;
    dnnl::memory view;
  };

  void add(const Kernel &kernel, const Constants &constants);
  dnnl::memory bind(const Operand &operand, const Constants &constants);

  dnnl::engine engine;
  dnnl::stream stream;
  Graph graph;
  std::vector<Call> calls;
  std::vector<Port> ports;
  std::map<uint32_t, dnnl::memory> temporaries;
};

} // namespace onednn

#endif // ONEDNN_PROGRAM_H
