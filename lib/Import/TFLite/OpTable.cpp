#include "OpTable.h"

#include "nn/Import/TFLite.h"

using namespace mlir;

namespace nn::tflite {

static const std::map<StringRef, const OpEntry *> &getTable() {
  static const auto table = [] {
    std::map<StringRef, const OpEntry *> entries;
    for (ArrayRef<OpEntry> family :
         {getBlockOps(),     getConstructionOps(), getConversionOps(),
          getDetectionOps(), getGatherOps(),       getLogicOps(),
          getScatterOps(),   getStableHloOps(),    getUnpoolingOps(),
          getVolumeOps(),    getContractionOps(),  getElementwiseOps(),
          getImageOps(),     getQuantizationOps(), getRandomOps(),
          getReductionOps(), getShapeOps(),        getSliceOps(),
          getLstmOps(),      getRnnOps(),          getStateOps(),
          getBranchOps(),    getLoopOps()})
      for (const OpEntry &entry : family)
        entries[entry.name] = &entry;
    return entries;
  }();
  return table;
}

/// Old files have only the one-byte field, and new ones cap it at 127.
BuiltinOperator getBuiltin(const OperatorCode &code) {
  return std::max(code.builtin_code(),
                  static_cast<BuiltinOperator>(code.deprecated_builtin_code()));
}

static bool isBuiltinName(StringRef name) {
  return llvm::any_of(EnumValuesBuiltinOperator(), [&](BuiltinOperator op) {
    return name == EnumNameBuiltinOperator(op);
  });
}

std::string getOpName(const OperatorCode &code) {
  BuiltinOperator builtin = getBuiltin(code);
  if (builtin == BuiltinOperator::CUSTOM)
    return toText(code.custom_code()).str();
  StringRef name = EnumNameBuiltinOperator(builtin);
  return name.empty() ? "operator " + std::to_string(static_cast<int>(builtin))
                      : name.str();
}

static std::string explainBuiltinOp(StringRef name) {
  if (name.starts_with("HASHTABLE"))
    return ": a compiled model has no hash tables; look the keys up in your "
           "program, and export the model from the layer that takes the values";
  if (name == "SKIP_GRAM")
    return (": " + kAboutStrings).str();
  if (name.starts_with("STABLEHLO_"))
    return ": LiteRT cannot run it either; export the model with "
           "TFLITE_BUILTINS, which turns StableHLO into builtin ops";
  if (name == "EMBEDDING_LOOKUP_SPARSE" || name == "LSH_PROJECTION")
    return ": no converter writes it; export the model again from TensorFlow "
           "or PyTorch";
  if (isBuiltinName(name))
    return ": it only holds a place in the schema, and computes nothing";
  return (": it" + kIsNewer).str();
}

const OpEntry *findOp(const OperatorCode &code, Location node) {
  std::string name = getOpName(code);
  bool isCustom = getBuiltin(code) == BuiltinOperator::CUSTOM;
  auto found = getTable().find(name);
  // A custom op that is named like a builtin one is not that op.
  if (found != getTable().end() && !(isCustom && isBuiltinName(name)))
    return found->second;

  if (!isCustom)
    emitError(node) << name << " is not supported" << explainBuiltinOp(name);
  else if (StringRef(name).starts_with("Flex"))
    emitError(node) << "custom op '" << name
                    << "' is not supported: it needs TensorFlow itself; export "
                       "the model without SELECT_TF_OPS";
  else
    return &getUnknownOp();
  return nullptr;
}

} // namespace nn::tflite

void nn::printTFLiteOps(raw_ostream &out) {
  out << "| Op | Notes |\n|---|---|\n";
  for (auto [name, entry] : tflite::getTable()) {
    std::string notes = entry->notes.str();
    if (entry->takes == tflite::Takes::StaticShapes)
      notes += notes.empty() ? "Static shapes only" : ". Static shapes only";
    out << "| `" << name << "` | " << notes << (notes.empty() ? "|\n" : " |\n");
  }
}
