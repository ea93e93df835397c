#include "nn/Dialect/Utils/WeightCollector.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/Utils/Constants.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace nn;

/// Each plan and each target folds its own copy of a weight, to the same bytes.
static void shareEqualBlobs(ModuleOp module, Operation *root) {
  constexpr size_t leastBytes = 64 << 10, sampledBytes = 1024;
  DenseMap<std::pair<uint64_t, size_t>, DenseResourceElementsAttr> firsts;
  auto findFirst = [&](DenseResourceElementsAttr data) {
    ArrayRef<char> bytes = data.getData();
    if (bytes.size() < leastBytes)
      return data;
    StringRef sample(bytes.data() + bytes.size() / 2, sampledBytes);
    return firsts.try_emplace({llvm::xxh3_64bits(sample), bytes.size()}, data)
        .first->second;
  };
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr data) { findFirst(data); });
  root->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  module.walk([&](ConstantOp op) {
    auto data = dyn_cast<DenseResourceElementsAttr>(op.getValue());
    if (!data)
      return;
    DenseResourceElementsAttr first = findFirst(data);
    if (first.getRawHandle() != data.getRawHandle() &&
        first.getData() == data.getData())
      op.setValueAttr(
          DenseResourceElementsAttr::get(data.getType(), first.getRawHandle()));
  });
}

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
  shareEqualBlobs(module, root);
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
