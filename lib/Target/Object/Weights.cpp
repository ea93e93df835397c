#include "Weights.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "nn/Dialect/Utils/Constants.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace nn;

// In the order of first use, so that a run reads the blob from start to end.
Weights::Weights(Model &model) {
  DenseMap<uint64_t, ElementsAttr> byHash;
  auto add = [&](ElementsAttr constant) {
    ConstantBytes data(constant);
    // The top values are reserved by the map.
    auto [known, isNew] = byHash.try_emplace(
        llvm::xxh3_64bits(llvm::toStringRef(data.bytes())) >> 1, constant);
    if (!isNew && ConstantBytes(known->second).bytes() == data.bytes())
      return offsets.at(known->second);
    pieces.push_back(constant);
    size = llvm::alignTo(size, NN_ALIGNMENT) + data.bytes().size();
    return size - std::ssize(data.bytes());
  };
  auto addAll = [&](ArrayRef<Attribute> constants) {
    for (Attribute constant : constants)
      if (constant && !offsets.contains(constant))
        offsets.try_emplace(constant, add(cast<ElementsAttr>(constant)));
  };
  for (Model::Step &step : model.steps) {
    for (cpu::ExportOp code : step.code)
      addAll(code.getConstants().getValue());
    for (const Payload &payload : step.payloads)
      addAll(payload.constants);
  }
  for (const Model::Slot &slot : model.slots)
    addAll(slot.initialValue);
}

std::string Weights::join(bool consumes) const {
  std::string bytes;
  bytes.reserve(size);
  for (ElementsAttr piece : pieces) {
    bytes.resize(offsets.at(piece));
    bytes += llvm::toStringRef(ConstantBytes(piece).bytes());
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(piece);
        resource && consumes)
      // Assigning over a blob would not run its deleter.
      std::exchange(*resource.getRawHandle().getBlob(), AsmResourceBlob());
  }
  return bytes;
}
