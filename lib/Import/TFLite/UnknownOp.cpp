// A custom op that only a driver knows.

#include "SubgraphImporter.h"

using namespace mlir;

namespace nn::tflite {

/// Nothing can infer the results' shapes, so the stored ones must be right.
static LogicalResult checkStoredShapes(Node &node) {
  for (auto [index, value] : llvm::enumerate(node.getStoredValues())) {
    Shape stored = value ? toList(node.getStoredInput(index).shape()) : Shape();
    if (!stored.empty() && stored != shapeOf(value))
      return node.error() << "its results' shapes are known only for input "
                          << index << " of shape " << formatList(stored)
                          << ", not " << formatList(shapeOf(value));
  }
  for (int64_t index = 0; index < node.getResultCount(); ++index) {
    const Tensor &result = node.getStoredResult(index);
    if (sizeOf(result.shape()) == 0 && !result.has_rank())
      return node.error() << "the file has no shape for its result " << index;
  }
  return success();
}

static LogicalResult buildUnknown(Node &node) {
  if (failed(checkStoredShapes(node)))
    return failure();
  auto types = llvm::map_to_vector(
      llvm::seq(node.getResultCount()),
      [&](int64_t index) -> Type { return node.getResultType(index); });
  SmallVector<Value> inputs;
  Shape omitted, variables;
  for (auto [index, value] : llvm::enumerate(node.getStoredValues())) {
    if (!value) {
      omitted.push_back(index);
      continue;
    }
    inputs.push_back(value);
    // No step writes its inputs, so a variable's next value is a further
    // result.
    if (node.getStoredInput(index).is_variable()) {
      variables.push_back(index);
      types.push_back(value.getType());
    }
  }

  ArrayRef<char> options = node.getCustomOptions();
  auto op = CustomOp::create(node, types, node.getName(),
                             StringRef(options.data(), options.size()), inputs,
                             omitted);
  if (failed(op.verify()))
    return failure();
  SmallVector<Value> results = op.getResults();
  for (int64_t index : llvm::reverse(variables))
    if (failed(node.update(index, results.pop_back_val())))
      return failure();
  return node.yield(results);
}

const OpEntry &getUnknownOp() {
  // Any of its inputs may be left out.
  static const OpEntry entry{"CUSTOM",
                             {0, Arity::kAny - 1, Arity::kAny},
                             buildUnknown,
                             "",
                             Takes::StaticShapes};
  return entry;
}

} // namespace nn::tflite
