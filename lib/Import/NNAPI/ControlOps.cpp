// Operations that something else computes: a subgraph, or a driver.

#include "Node.h"

#include "nn/Dialect/Shape/Symbols.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;

namespace nn::nnapi {

/// Runs the subgraph of input `index`. The results are plain.
static FailureOr<Values> call(Node &node, GraphBuilder &b, size_t index,
                              ValueRange arguments) {
  FailureOr<Values> results = importGraph(
      b, node.model, *node.describeInput(index).subgraph, arguments);
  if (failed(results))
    return failure();
  for (Value &result : *results)
    result = toPlain(b, result);
  if (b.hasFailed())
    return failure();
  return results;
}

static Results buildIf(Node &node) {
  Values arguments(node.getStored().drop_front(3));
  // A branch that is never taken need not fit the shapes.
  if (std::optional<Dims> known = getKnownElements(node.input(0));
      known && known->isStatic())
    return call(node, node, known->front() != 0 ? 1 : 2, arguments)
        .value_or(Values());
  auto build = [&](size_t index) {
    return buildBranch(
        node, [&](GraphBuilder &b) { return call(node, b, index, arguments); });
  };
  FailureOr<Branch> taken = build(1), otherwise = build(2);
  if (failed(taken) || failed(otherwise))
    return {};
  return joinBranches(node, node.input(0), std::move(*taken),
                      std::move(*otherwise))
      .value_or(Values());
}

static Results buildWhile(Node &node) {
  size_t count = node.describeInput(1).subgraph->outputs.size();
  ArrayRef<Value> values = node.getStored().drop_front(2);
  if (!node.require(!llvm::is_contained(values.take_front(count), Value()),
                    "a value that the loop changes cannot be omitted"))
    return {};
  // The others stay outside, so weights are still constants.
  auto callWith = [&](GraphBuilder &b, size_t index, ValueRange carried) {
    Values arguments(carried);
    llvm::append_range(arguments, values.drop_front(count));
    return call(node, b, index, arguments);
  };
  Values initial =
      llvm::map_to_vector(values.take_front(count),
                          [&](Value value) { return toPlain(node, value); });
  FailureOr<Values> starts = callWith(node, 0, initial);
  if (failed(starts))
    return {};
  auto buildPass = [&](GraphBuilder &b,
                       ValueRange carried) -> FailureOr<Iteration> {
    FailureOr<Values> next = callWith(b, 1, carried);
    FailureOr<Values> goesOn = failed(next) ? next : callWith(b, 0, *next);
    if (failed(goesOn))
      return failure();
    return Iteration{goesOn->front(), *next};
  };
  return buildLoop(node, starts->front(), initial, /*isBounded=*/false,
                   buildPass)
      .value_or(Values());
}

/// For each input and then each output, a 32-bit length and its extension data.
static std::string packExtensionData(const Node &node) {
  std::string options;
  llvm::raw_string_ostream out(options);
  for (uint32_t index : llvm::concat<const uint32_t>(node.operation.inputs,
                                                     node.operation.outputs)) {
    const std::vector<uint8_t> &data = node.graph.operands[index].extensionData;
    llvm::support::endian::write<uint32_t>(out, data.size(),
                                           llvm::endianness::little);
    out << toStringRef(ArrayRef(data));
  }
  return options;
}

Results buildCustom(Node &node) {
  SmallVector<Type> types;
  for (size_t index : llvm::seq(node.countOutputs())) {
    const Operand &output = node.describeOutput(index);
    std::optional<Shape> shape = getDeclaredShape(output);
    if (!node.require(shape && Dims(*shape).isStatic(),
                      "the model must give all dimensions of output " +
                          Twine(index)))
      return {};
    types.push_back(
        RankedTensorType::get(*shape, getElementType(node, output)));
  }
  Values inputs;
  Shape omitted;
  for (auto [index, value] : llvm::enumerate(node.getStored())) {
    if (value)
      inputs.push_back(value);
    else
      omitted.push_back(index);
  }
  if (!node.require(!types.empty(), "it has no outputs"))
    return {};
  auto op = CustomOp::create(node, types, node.operation.customName,
                             packExtensionData(node), inputs, omitted);
  return failed(op.verify()) ? Values() : Values(op.getResults());
}

ArrayRef<OpEntry> getControlOps() {
  static const OpEntry ops[] = {{ANEURALNETWORKS_IF, buildIf},
                                {ANEURALNETWORKS_WHILE, buildWhile}};
  return ops;
}

} // namespace nn::nnapi
