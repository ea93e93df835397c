#include "OpTable.h"

#include "nn/Import/ONNX.h"

using namespace mlir;

namespace nn::onnx {

/// By domain and name.
using Table = std::map<std::pair<StringRef, StringRef>, const OpEntry *>;

static const Table &getTable() {
  static const Table table = [] {
    Table entries;
#define NN_OP_FAMILY(family)                                                   \
  for (const OpEntry &entry : get##family##Ops())                              \
    entries[{entry.domain, entry.name}] = &entry;
#include "Import/ONNX/Ops/Families.def"
#undef NN_OP_FAMILY
    return entries;
  }();
  return table;
}

const OpEntry *findOp(StringRef domain, StringRef name) {
  auto found = getTable().find({domain, name});
  return found == getTable().end() ? nullptr : found->second;
}

StringRef explainMissingOp(StringRef domain, StringRef name) {
  if (domain == "ai.onnx.preview.training")
    return ": it is for training; export the model for inference";
  if (domain == kClassical)
    return ": it is of classical machine learning, not of neural networks";
  if (domain == kMicrosoft || domain.starts_with("com.ms"))
    return ": ONNX Runtime's optimiser writes it; compile the model as it was "
           "before that";
  if (!domain.empty() && domain != kPreview)
    return ": the model has no function that defines it";
  if (name.starts_with("String") || name == "RegexFullMatch" ||
      name == "TfIdfVectorizer")
    return ": prepare the text in your program, and export the model from the "
           "layer that takes numbers";
  if (name == "ImageDecoder")
    return ": decode the image in your program, and make its pixels an input";
  return "";
}

} // namespace nn::onnx

void nn::printONNXOps(raw_ostream &out) {
  std::vector<std::pair<std::string, std::string>> ops;
  for (const onnx::OpEntry *entry : llvm::make_second_range(onnx::getTable()))
    ops.emplace_back(
        (entry->domain + (entry->domain.empty() ? "" : ".") + entry->name)
            .str(),
        entry->notes);
  printOpTable(out, ops);
}
