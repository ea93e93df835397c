#include "OpTable.h"

#include "nn/Import/TFLite.h"

using namespace mlir;

namespace nn::tflite {

static const std::map<StringRef, const OpEntry *> &getTable() {
  static const auto table = [] {
    std::map<StringRef, const OpEntry *> entries;
    for (ArrayRef<OpEntry> family :
         {getBlockOps(), getConstructionOps(), getConversionOps(),
          getDetectionOps(), getGatherOps(), getLogicOps(), getScatterOps(),
          getStableHloOps(), getUnpoolingOps(), getVolumeOps(),
          getContractionOps(), getElementwiseOps(), getImageOps(),
          getQuantizationOps(), getReductionOps(), getShapeOps(),
          getSliceOps()})
      for (const OpEntry &entry : family)
        entries[entry.name] = &entry;
    return entries;
  }();
  return table;
}

/// Old files have only the one-byte field, and new ones cap it at 127.
static BuiltinOperator getBuiltin(const OperatorCode &code) {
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

static StringRef explainCustomOp(StringRef name) {
  if (name.starts_with("Flex"))
    return "it needs TensorFlow itself; export the model without "
           "SELECT_TF_OPS";
  if (name == "edgetpu-custom-op")
    return "it holds a program that only an Edge TPU can run; use the model "
           "that was given to edgetpu_compiler";
  return "only the program that it was written for knows what it computes";
}

const OpEntry *findOp(const OperatorCode &code, Location node) {
  std::string name = getOpName(code);
  bool isCustom = getBuiltin(code) == BuiltinOperator::CUSTOM;
  auto found = getTable().find(name);
  // A custom op that is named like a builtin one is not that op.
  if (found != getTable().end() && !(isCustom && isBuiltinName(name)))
    return found->second;

  if (isCustom)
    emitError(node) << "custom op '" << name
                    << "' is not supported: " << explainCustomOp(name);
  else if (isBuiltinName(name))
    emitError(node) << name << " is not supported (docs/ops-tflite.md lists "
                    << "the ops that are)";
  else
    emitError(node) << name << " is not supported: it is newer than this "
                    << "compiler's TFLite schema";
  return nullptr;
}

} // namespace nn::tflite

void nn::printTFLiteOps(raw_ostream &out) {
  out << "| Op | Notes |\n|---|---|\n";
  for (auto [name, entry] : tflite::getTable())
    out << "| `" << name << "` | " << entry->notes
        << (entry->notes.empty() ? "|\n" : " |\n");
}
