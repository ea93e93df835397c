// An extension's operation, which only a driver can compute.

#include "Import/NNAPI/OpTable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;

namespace nn::nnapi {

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

LogicalResult buildCustom(Node &node) {
  SmallVector<Type> types;
  for (size_t index : llvm::seq(node.countOutputs())) {
    const Operand &output = node.describeOutput(index);
    std::optional<Shape> shape = getDeclaredShape(output);
    if (!node.require(shape && Dims(*shape).isStatic(),
                      "the model must give all dimensions of output " +
                          Twine(index)))
      return failure();
    types.push_back(
        RankedTensorType::get(*shape, getElementType(node, output)));
  }
  if (!node.require(!types.empty(), "it has no outputs"))
    return failure();
  FailureOr<Values> results =
      node.buildCustomOp(node.operation.customName, packExtensionData(node),
                         node.getInputs(), types);
  return failed(results) ? failure() : node.yield(*results);
}

} // namespace nn::nnapi
