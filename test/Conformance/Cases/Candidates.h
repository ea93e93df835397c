#ifndef NN_TEST_CONFORMANCE_CASES_CANDIDATES_H
#define NN_TEST_CONFORMANCE_CASES_CANDIDATES_H

#include "CaseBuilder.h"

namespace nn::conformance {

/// A case that the device may yet refuse.
struct Candidate {
  mlir::func::FuncOp function;
  Choices choices;
  std::vector<CaseInput> inputs;
  /// All of its parameters were drawn at random.
  bool isMixed;
};

/// Adds entries to `module`: the plainest case that the rule allows, then each
/// that differs from it in one parameter, and then mixed ones.
std::vector<Candidate> proposeCases(const Claim &claim, Recipe recipe,
                                    mlir::ModuleOp module);

/// Leaves those that have a value of some parameter which no earlier one has,
/// and a few mixed ones.
void dropRepeats(std::vector<Candidate> &candidates);

} // namespace nn::conformance

#endif // NN_TEST_CONFORMANCE_CASES_CANDIDATES_H
