// What the tables from a format's ops to their builders have in common.

#ifndef NN_IMPORT_COMMON_OPTABLE_H
#define NN_IMPORT_COMMON_OPTABLE_H

#include "mlir/IR/Diagnostics.h"

namespace nn {

/// How many inputs and results an op takes.
struct Arity {
  static constexpr int64_t kAny = std::numeric_limits<int32_t>::max();

  /// `isGiven` is false for each input that is listed but left out.
  mlir::LogicalResult
  checkInputs(llvm::ArrayRef<bool> isGiven,
              llvm::function_ref<mlir::InFlightDiagnostic()> emitError) const;

  /// None of these may be left out.
  int64_t requiredInputs;
  /// If this is kAny, no input may be left out, unless `allowsGaps`.
  int64_t maxInputs = requiredInputs;
  /// The format says whether a node may have fewer.
  int64_t results = 1;
  bool allowsGaps = false;
};

/// Prints each op's name and notes as the manual's Markdown table.
void printOpTable(llvm::raw_ostream &out,
                  llvm::ArrayRef<std::pair<std::string, std::string>> ops);

} // namespace nn

#endif // NN_IMPORT_COMMON_OPTABLE_H
