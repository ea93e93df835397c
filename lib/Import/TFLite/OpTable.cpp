#include "OpTable.h"

#include "Import/TFLite/Reader/Versions.h"
#include "nn/Import/TFLite.h"

using namespace mlir;

namespace nn::tflite {

static const std::map<StringRef, const OpEntry *> &getTable() {
  static const auto table = [] {
    std::map<StringRef, const OpEntry *> entries;
#define NN_OP_FAMILY(family)                                                   \
  for (const OpEntry &entry : get##family##Ops())                              \
    entries[entry.name] = &entry;
#include "Import/TFLite/Ops/Families.def"
#undef NN_OP_FAMILY
    return entries;
  }();
  return table;
}

static bool isBuiltinName(StringRef name) {
  return llvm::any_of(EnumValuesBuiltinOperator(), [&](BuiltinOperator op) {
    return name == EnumNameBuiltinOperator(op);
  });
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
    return &getCustomOp();
  return nullptr;
}

} // namespace nn::tflite

void nn::printTFLiteOps(raw_ostream &out) {
  std::vector<std::pair<std::string, std::string>> ops;
  for (auto [name, entry] : tflite::getTable()) {
    std::string notes = entry->notes.str();
    if (entry->takes == tflite::Takes::StaticShapes)
      notes += notes.empty() ? "Static shapes only" : ". Static shapes only";
    ops.emplace_back(name, notes);
  }
  printOpTable(out, ops);
}
