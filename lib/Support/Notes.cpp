#include "nn/Support/Notes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
namespace json = llvm::json;

bool nn::wantsNotes(Operation *op) {
  return op->getParentOp() ? wantsNotes(op->getParentOp())
                           : op->hasAttr(kNotesAttr);
}

void nn::setNotes(Operation *op, const json::Value &notes) {
  op->setAttr(kNotesAttr,
              StringAttr::get(op->getContext(), llvm::formatv("{0}", notes)));
}

json::Value nn::takeNotes(Operation *op) {
  auto text = dyn_cast_if_present<StringAttr>(op->removeAttr(kNotesAttr));
  return llvm::expectedToOptional(json::parse(text ? text.getValue() : ""))
      .value_or(nullptr);
}

std::string nn::getNodeName(Operation *op) {
  auto node = op->getLoc()->findInstanceOf<NameLoc>();
  StringRef name = node ? node.getName() : StringRef();
  return json::isUTF8(name) ? name.str() : json::fixUTF8(name);
}
