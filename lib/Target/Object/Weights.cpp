#include "Weights.h"

#include "nn/Dialect/Utils/Constants.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace nn;

// In the order of first use, so that a run reads the blob from start to end.
Weights::Weights(Model &model) {
  DenseMap<uint64_t, int64_t> offsetsByHash;
  auto add = [&](ElementsAttr constant) {
    ConstantBytes data(constant);
    StringRef content(data.bytes().data(), data.bytes().size());
    int64_t end = llvm::alignTo(bytes.size(), NN_ALIGNMENT);
    // The top values are reserved by the map.
    auto [known, isNew] =
        offsetsByHash.try_emplace(llvm::xxh3_64bits(content) >> 1, end);
    if (!isNew && StringRef(bytes).substr(known->second).starts_with(content))
      return known->second;
    bytes.resize(end);
    bytes.append(content);
    return end;
  };
  auto addAll = [&](ArrayRef<Attribute> constants) {
    for (Attribute constant : constants)
      if (constant && !offsets.contains(constant))
        offsets[constant] = add(cast<ElementsAttr>(constant));
  };
  // Growing would hold the weights twice over.
  int64_t most = 0;
  for (Model::Step &step : model.steps)
    if (!step.code.empty())
      for (auto constant :
           step.code.front().getConstants().getAsRange<ElementsAttr>())
        most += getByteSize(constant.getType()) + NN_ALIGNMENT;
  bytes.reserve(most);
  for (Model::Step &step : model.steps) {
    for (cpu::ExportOp code : step.code)
      addAll(code.getConstants().getValue());
    for (const Payload &payload : step.payloads)
      addAll(payload.constants);
  }
  for (const Model::Slot &slot : model.slots)
    addAll(slot.initialValue);
}
