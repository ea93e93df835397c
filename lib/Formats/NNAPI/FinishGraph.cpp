#include "nn/Formats/NNAPI/Checks.h"

#include <algorithm>

namespace nn::nnapi {

/// Each level is a recursion, in the library and in the compiler.
constexpr uint32_t kMaxDepth = 64;

static bool isComputed(const Operand &operand) {
  return operand.lifetime == Lifetime::Temporary ||
         operand.lifetime == Lifetime::Output;
}

static void checkOperands(Graph &graph) {
  for (const Operand &operand : graph.operands) {
    if (operand.type == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL)
      checkChannelScales(operand);
    if (operand.subgraph)
      graph.depth = std::max(graph.depth, operand.subgraph->depth + 1);
  }
  requireData(graph.depth <= kMaxDepth, "subgraphs nest more than ", kMaxDepth,
              " deep");
  for (auto [ports, lifetime] : {std::pair(&graph.inputs, Lifetime::Input),
                                 std::pair(&graph.outputs, Lifetime::Output)})
    for (uint32_t index : *ports)
      requireData(graph.operands[index].lifetime == lifetime &&
                      graph.operands[index].type != ANEURALNETWORKS_MODEL,
                  "operand ", index,
                  " has a value, or is a MODEL, so it cannot be an input or "
                  "output of the model");
}

static void checkWrittenOnce(const Graph &graph) {
  std::vector<bool> isWritten(graph.operands.size());
  for (const Operation &operation : graph.operations) {
    for (uint32_t index : operation.outputs) {
      requireData(isComputed(graph.operands[index]) && !isWritten[index],
                  getName(operation), " writes operand ", index,
                  ", which has a value already");
      isWritten[index] = true;
    }
  }
  for (uint32_t index : graph.outputs)
    requireData(isWritten[index], "no operation writes operand ", index,
                ", which is an output of the model");
}

/// Android's order: what became ready last runs first.
static Indices sortOperations(const Graph &graph) {
  std::vector<Indices> readers(graph.operands.size());
  Indices awaited(graph.operations.size()), ready, order;
  for (uint32_t number = 0; number < graph.operations.size(); ++number) {
    for (uint32_t index : graph.operations[number].inputs) {
      if (isComputed(graph.operands[index])) {
        ++awaited[number];
        readers[index].push_back(number);
      }
    }
    if (awaited[number] == 0)
      ready.push_back(number);
  }
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (uint32_t index : graph.operations[order.back()].outputs)
      for (uint32_t reader : readers[index])
        if (--awaited[reader] == 0)
          ready.push_back(reader);
  }
  for (uint32_t number = 0; number < awaited.size(); ++number)
    requireData(awaited[number] == 0, "operation ", number, " (",
                getName(graph.operations[number]),
                ") reads an operand that is never written, or is in a cycle");
  return order;
}

/// Follows what the compiler has to know back to the inputs that it comes from.
static std::vector<InputUse> findInputUses(const Graph &graph) {
  std::vector<InputUse> uses(graph.operands.size());
  auto add = [&](uint32_t index, InputUse use) {
    uses[index].need = std::max(uses[index].need, use.need);
    uses[index].isOptional |= use.isOptional;
  };
  for (auto number = graph.order.rbegin(); number != graph.order.rend();
       ++number) {
    const Operation &operation = graph.operations[*number];
    const Indices &inputs = operation.inputs;
    for (uint32_t result : operation.outputs) {
      if (uses[result].need == Need::Value &&
          operation.type != ANEURALNETWORKS_RANK)
        for (uint32_t index : inputs)
          add(index, {Need::Value});
      // The branches may differ in rank.
      const Operand &operand = graph.operands[result];
      if (operation.type == ANEURALNETWORKS_IF && operand.isTensor() &&
          operand.sizes.empty())
        add(inputs[0], {Need::ValueIfBound});
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      Role role = operation.inputRoles[i];
      add(inputs[i], {role.need, role.isOptional && role.kind != '*'});
      // A subgraph's inputs are the operation's last.
      if (const Graph *subgraph = graph.operands[inputs[i]].subgraph.get())
        for (size_t k = 0, count = subgraph->inputs.size(); k < count; ++k)
          add(inputs[inputs.size() - count + k], subgraph->inputUses[k]);
    }
  }
  std::vector<InputUse> inputUses;
  inputUses.reserve(graph.inputs.size());
  for (uint32_t index : graph.inputs)
    inputUses.push_back(uses[index]);
  return inputUses;
}

void finishGraph(Graph &graph) {
  requireData(!graph.operations.empty(), "the model has no operations");
  requireData(!graph.outputs.empty(), "the model has no outputs");
  checkOperands(graph);
  checkWrittenOnce(graph);
  for (const Operation &operation : graph.operations) {
    blame(operation, [&] {
      for (size_t i = 0; i < operation.inputs.size(); ++i) {
        Role role = operation.inputRoles[i];
        requireData(role.isOptional || role.kind == '*' ||
                        graph.operands[operation.inputs[i]].lifetime !=
                            Lifetime::Omitted,
                    "input ", i, " is omitted, but is not optional");
      }
      checkQuantization(graph, operation);
      checkSubgraphs(graph, operation);
    });
  }
  graph.order = sortOperations(graph);
  graph.inputUses = findInputUses(graph);
}

} // namespace nn::nnapi
