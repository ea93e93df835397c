#include "Candidates.h"

#include "nn/Dialect/IR/Entries.h"

#include <set>

using namespace mlir;
using namespace nn;
using namespace nn::conformance;

/// More are proposed than kept, since the driver may refuse most.
constexpr size_t kMixedProposed = 24, kMixedKept = 3;
constexpr size_t kDraws = 60, kDrawsWithinBounds = 3000;

namespace {
class Proposer {
public:
  Proposer(const Claim &claim, Recipe recipe, ModuleOp module)
      : claim(claim), recipe(recipe), module(module) {}

  /// Returns the choices that were made, even if the case is not valid.
  Choices propose(const Choices &given, std::mt19937 *random = nullptr) {
    CaseBuilder builder(claim, given, random);
    recipe(builder);
    if (!builder.function->front().mightHaveTerminator() ||
        !seen.insert(builder.choices).second)
      return builder.choices;
    func::FuncOp function = builder.function.release();
    if (!module.getBody()->empty()) {
      auto last = cast<func::FuncOp>(module.getBody()->back());
      unsigned number = 0;
      last.getName().drop_front().getAsInteger(10, number);
      function.setName("c" + std::to_string(number + 1));
      function->setAttr(kEntryAttr, function.getNameAttr());
    }
    module.push_back(function);
    candidates.push_back(
        {function, builder.choices, builder.inputs, random != nullptr});
    return builder.choices;
  }

  void proposeNeighbours(const Choices &centre) {
    for (const auto &[parameter, choice] : centre)
      for (size_t index : llvm::seq(choice.count)) {
        Choices changed = centre;
        changed[parameter].index = index;
        propose(changed);
      }
  }

  std::vector<Candidate> candidates;

private:
  const Claim &claim;
  Recipe recipe;
  ModuleOp module;
  std::set<Choices> seen;
};
} // namespace

std::vector<Candidate> nn::conformance::proposeCases(const Claim &claim,
                                                     Recipe recipe,
                                                     ModuleOp module) {
  // Many draws are not valid, such as a filter that is larger than its image.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  Proposer proposer(claim, recipe, module);
  std::vector<Candidate> &candidates = proposer.candidates;
  Choices plainest = proposer.propose({});
  bool needsCentre = candidates.empty();
  if (!needsCentre)
    proposer.proposeNeighbours(plainest);

  std::mt19937 random(llvm::xxh3_64bits(claim.op));
  const ShapeBounds &bounds = claim.rule.shapes;
  size_t draws =
      bounds.inputs.empty() && !bounds.output ? kDraws : kDrawsWithinBounds;
  size_t wanted = candidates.size() + kMixedProposed;
  for (; draws > 0 && candidates.size() < wanted; --draws)
    proposer.propose({}, &random);
  if (needsCentre && !candidates.empty()) {
    Choices centre = candidates.front().choices;
    centre.erase("dynamic sizes");
    proposer.proposeNeighbours(proposer.propose(centre));
  }
  return std::move(candidates);
}

void nn::conformance::dropRepeats(std::vector<Candidate> &candidates) {
  std::set<std::pair<std::string, size_t>> covered;
  size_t mixedCount = 0;
  std::erase_if(candidates, [&](const Candidate &candidate) {
    bool isNew = candidate.isMixed && ++mixedCount <= kMixedKept;
    for (const auto &[parameter, choice] : candidate.choices)
      isNew |= covered.emplace(parameter, choice.index).second;
    return !isNew;
  });
}
