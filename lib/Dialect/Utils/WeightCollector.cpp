#include "nn/Dialect/Utils/WeightCollector.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/Utils/Constants.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace nn;

void WeightCollector::collect() {
  rewrittenBytes = 0;
  module.walk([](Operation *op) {
    if (isa<ConstantOp, BlockConstantOp>(op) && op->use_empty())
      op->erase();
  });
  llvm::StringSet<> used;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr data) {
    used.insert(data.getRawHandle().getKey());
  });
  Operation *root = module;
  while (root->getParentOp())
    root = root->getParentOp();
  root->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });

  DialectResourceBlobManager &blobs =
      DenseResourceElementsHandle::getManagerInterface(module.getContext())
          .getBlobManager();
  SmallVector<StringRef> unused;
  blobs.getBlobMap([&](const auto &entries) {
    for (const auto &[key, entry] : entries)
      if (!used.contains(key))
        unused.push_back(key);
  });
  for (StringRef key : unused)
    // Assigning over a blob would not run its deleter.
    if (AsmResourceBlob *blob = blobs.lookup(key)->getBlob())
      std::exchange(*blob, AsmResourceBlob());
}

void WeightCollector::beforeRewriting(Operation *op) {
  constexpr int64_t worthwhileBytes = 16 << 20;
  if (rewrittenBytes > worthwhileBytes)
    collect();
  if (auto packed = dyn_cast<BlockConstantOp>(op))
    rewrittenBytes += getByteSize(packed.getCodes().getType());
  for (Value operand : op->getOperands())
    if (getConstantElements(operand))
      rewrittenBytes += getByteSize(operand.getType());
}
