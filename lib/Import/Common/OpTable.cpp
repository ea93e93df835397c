#include "OpTable.h"

using namespace mlir;

namespace nn {

LogicalResult
Arity::checkInputs(ArrayRef<bool> isGiven,
                   function_ref<InFlightDiagnostic()> emitError) const {
  int64_t count = std::ssize(isGiven);
  if (count < requiredInputs || count > maxInputs)
    return emitError() << "the number of inputs is " << count
                       << ", but must be "
                       << (count < requiredInputs ? "at least " : "at most ")
                       << (count < requiredInputs ? requiredInputs : maxInputs);
  int64_t firstOmitted = llvm::find(isGiven, false) - isGiven.begin();
  if (firstOmitted <
      (maxInputs == kAny && !allowsGaps ? count : requiredInputs))
    return emitError() << "input " << firstOmitted
                       << " is left out, but is not optional";
  return success();
}

void printOpTable(raw_ostream &out,
                  ArrayRef<std::pair<std::string, std::string>> ops) {
  out << "| Op | Notes |\n|---|---|\n";
  for (const auto &[name, notes] : ops)
    out << "| `" << name << "` | " << notes << (notes.empty() ? "|\n" : " |\n");
}

} // namespace nn
