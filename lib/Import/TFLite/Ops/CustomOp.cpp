// A custom op that only a driver knows.

#include "Import/TFLite/SubgraphImporter.h"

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

static LogicalResult buildCustom(Node &node) {
  if (failed(checkStoredShapes(node)))
    return failure();
  auto types = llvm::map_to_vector(
      llvm::seq(node.getResultCount()),
      [&](int64_t index) -> Type { return node.getResultType(index); });
  // No step writes its inputs, so a variable's next value is a further result.
  Shape variables;
  for (auto [index, value] : llvm::enumerate(node.getStoredValues())) {
    if (value && node.getStoredInput(index).is_variable()) {
      variables.push_back(index);
      types.push_back(value.getType());
    }
  }
  ArrayRef<char> options = node.getCustomOptions();
  FailureOr<SmallVector<Value>> results = node.buildCustomOp(
      node.getOpName(), StringRef(options.data(), options.size()),
      node.getStoredValues(), types);
  if (failed(results))
    return failure();
  for (int64_t index : llvm::reverse(variables))
    if (failed(node.update(index, results->pop_back_val())))
      return failure();
  return node.yield(*results);
}

const OpEntry &getCustomOp() {

  static const OpEntry entry{"CUSTOM",
                             {0, Arity::kAny, Arity::kAny, /*allowsGaps=*/true},
                             buildCustom,
                             "",
                             Takes::StaticShapes};
  return entry;
}

} // namespace nn::tflite
