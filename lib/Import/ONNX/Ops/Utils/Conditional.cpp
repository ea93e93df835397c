// Ranks are static here but not in ONNX, so:
//
// 1. Each branch that the condition may take is built apart, with its errors
//    held back.
// 2. If their results cannot be joined, both are built again, each followed by
//    the rest of the enclosing graph. Should that not help, the conditional
//    around this one does the same.
// 3. A branch whose shapes do not fit could only fail if it ran, and so becomes
//    a check of the condition.
// 4. So does one of two that cannot be joined even where the model ends. The
//    one with the ranks that the outputs declare stays.

#include "Conditional.h"

#include "Sequence.h"

#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Shapes.h"
#include "nn/Support/Diagnostics.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nn::onnx {

namespace {
struct Message {
  Location location;
  DiagnosticSeverity severity;
  std::string text;

  bool operator==(const Message &) const = default;
};

/// A branch, or why it could not be built.
struct Attempt {
  /// Whether it failed for no other reason than its shapes.
  bool cannotRun() const {
    return failed(branch) && !errors.hasRefusal && !errors.hasConflict &&
           getCause();
  }
  const Message *getCause() const {
    const auto *cause = std::ranges::find(messages, DiagnosticSeverity::Error,
                                          &Message::severity);
    return cause == messages.end() ? nullptr : cause;
  }

  bool isTaken;
  FailureOr<Branch> branch = failure();
  Operands results = {};
  SmallVector<Message, 0> messages = {};
  ErrorKinds errors = {};
};

using Attempts = SmallVector<Attempt, 2>;
} // namespace

/// Whether it is the dialect's complaint about an element type.
static bool isAboutTypes(StringRef text) {
  return text.contains("op operand #") || text.contains("op result #");
}

static Attempt attemptBranch(Node &node, const Conditional &conditional,
                             bool isTaken, bool includesRest) {
  ImportState &state = node.getScope().getState();
  ErrorKinds earlier = std::exchange(state.errors, {});
  llvm::SaveAndRestore mayJoinLater(state.mayJoinLater,
                                    state.mayJoinLater || !includesRest);
  Attempt attempt{isTaken};
  ScopedDiagnosticHandler holdBack(node.getContext(), [&](Diagnostic &message) {
    attempt.messages.push_back(
        {message.getLocation(), message.getSeverity(), message.str()});
    state.errors.hasRefusal |= isAboutTypes(message.str());
  });
  attempt.branch = buildBranch(node, [&](GraphBuilder &b) -> FailureOr<Values> {
    FailureOr<Operands> results =
        conditional.buildBranch(b, isTaken, includesRest);
    if (failed(results))
      return failure();
    attempt.results = *results;
    return Values();
  });
  attempt.errors = std::exchange(state.errors, earlier);
  return attempt;
}

static Attempts attemptBranches(Node &node, const Conditional &conditional,
                                bool includesRest) {
  std::optional<SmallVector<double>> known =
      readConstant(conditional.condition);
  Attempts attempts;
  for (bool isTaken : {true, false})
    if (!known || (known->front() != 0) == isTaken)
      attempts.push_back(
          attemptBranch(node, conditional, isTaken, includesRest));
  return attempts;
}

static bool areBothBuilt(const Attempts &attempts) {
  return attempts.size() == 2 && succeeded(attempts[0].branch) &&
         succeeded(attempts[1].branch);
}

namespace {
/// Two sequences, as what they begin with and what each adds to that. Only the
/// additions pass through `nn.if`, so that appending in a branch stays cheap.
struct Divergence {
  Divergence(const Sequence &first, const Sequence &second) {
    ArrayRef<Part> x = first.getParts(), y = second.getParts();
    common = x.take_front(std::ranges::mismatch(x, y).in1 - x.begin());
    additions = {x.drop_front(common.size()), y.drop_front(common.size())};
    for (ArrayRef<Part> parts : additions)
      for (const Part &part : parts)
        layout.include(part.getLayout());
    // A size that only one branch has may have no value outside it.
    for (Dim &size : layout.shape)
      if (additions[0].empty() || additions[1].empty())
        size = size.getStatic();
  }

  ArrayRef<Part> common;
  std::array<ArrayRef<Part>, 2> additions;
  /// Of the additions.
  Layout layout;
};
} // namespace

static bool canJoin(const Attempts &attempts) {
  return llvm::equal(
      attempts[0].results, attempts[1].results,
      [](const Operand &x, const Operand &y) {
        if (x.sequence && y.sequence)
          return !Divergence(*x.sequence, *y.sequence).layout.isMixed;
        return (x.isEmptyOptional && y.isEmptyOptional) ||
               (x.tensor && y.tensor && rankOf(x.tensor) == rankOf(y.tensor));
      });
}

static bool needsRest(const Attempts &attempts) {
  if (areBothBuilt(attempts))
    return !canJoin(attempts);
  return (attempts.front().errors.hasConflict ||
          attempts.back().errors.hasConflict) &&
         !attempts.front().errors.hasRefusal &&
         !attempts.back().errors.hasRefusal;
}

/// What the branches have in common is said once.
static void report(Node &node, ArrayRef<const Attempt *> attempts) {
  ErrorKinds &errors = node.getScope().getState().errors;
  for (const Attempt *attempt : attempts) {
    errors.hasRefusal |= attempt->errors.hasRefusal;
    errors.hasConflict |= attempt->errors.hasConflict;
    for (const Message &message : attempt->messages)
      if (attempt == attempts.front() ||
          !llvm::is_contained(attempts.front()->messages, message))
        node.getContext()->getDiagEngine().emit(message.location,
                                                message.severity)
            << message.text;
  }
}

static std::string describeShapes(const Operands &results) {
  std::string text;
  for (const Operand &result : results)
    text += (text.empty() ? "" : ", ") +
            (result.tensor ? formatList(dimsOf(result.tensor))
                           : "a sequence or optional");
  return text;
}

static FailureOr<Operands> joinResults(Node &node, Value condition,
                                       Attempts &both) {
  for (auto [side, attempt] : llvm::enumerate(both)) {
    GraphBuilder b = node;
    b.setInsertionPointToEnd(attempt.branch->block.get());
    Values &yielded = attempt.branch->results;
    for (auto [own, x, y] :
         llvm::zip(attempt.results, both[0].results, both[1].results)) {
      if (own.tensor)
        yielded.push_back(own.tensor);
      if (!own.sequence)
        continue;
      if (Divergence split(*x.sequence, *y.sequence); split.layout.element) {
        Part added = packParts(b, split.additions[side], split.layout);
        yielded.append({added.elements, added.table});
      }
    }
    if (b.hasFailed())
      return failure();
  }
  FailureOr<Values> joined = joinBranches(
      node, condition, std::move(*both[0].branch), std::move(*both[1].branch));
  if (failed(joined))
    return failure();
  ArrayRef<Value> tensors = *joined;
  Operands results = both[0].results;
  for (auto [result, other] : llvm::zip(results, both[1].results)) {
    if (result.tensor)
      result.tensor = tensors.consume_front();
    if (!result.sequence)
      continue;
    Divergence split(*result.sequence, *other.sequence);
    std::vector<Part> parts = split.common;
    if (split.layout.element) {
      Value elements = tensors.consume_front();
      parts.emplace_back(elements, tensors.consume_front(), split.layout.shape);
    }
    result.sequence = Sequence::make(node, parts);
  }
  return results;
}

/// Makes `kept` run always, and a run fail that would take the other branch.
static Operands keepOnly(Node &node, const Conditional &conditional,
                         Attempt &kept, const Twine &trouble) {
  node.check(node.compare(conditional.condition, Comparison::Equal,
                          node.like(conditional.condition, kept.isTaken)),
             (kept.isTaken ? conditional.otherwise : conditional.taken) +
                 ", which " + trouble);
  inlineBranch(node, std::move(*kept.branch));
  return kept.results;
}

static bool hasDeclaredRanks(const Operands &results,
                             const proto::Graph &graph) {
  return llvm::equal(results, graph.outputs(),
                     [](const Operand &x, const proto::Port &port) {
                       const proto::TensorType &type = port.type().tensor();
                       return !x.tensor || !type.has_shape() ||
                              rankOf(x.tensor) == type.shape().axes_size();
                     });
}

static FailureOr<Operands>
chooseByRank(Node &node, const Conditional &conditional, Attempts &both) {
  Scope &scope = node.getScope();
  if (scope.getState().mayJoinLater) {
    scope.getState().errors.hasConflict = true;
    return node.error() << "the branches lead to results of different ranks, "
                        << describeShapes(both[0].results) << " and "
                        << describeShapes(both[1].results);
  }
  bool keepsSecond = !hasDeclaredRanks(both[0].results, scope.getExitGraph()) &&
                     hasDeclaredRanks(both[1].results, scope.getExitGraph());
  return keepOnly(node, conditional, both[keepsSecond],
                  "leads to the shapes " +
                      describeShapes(both[!keepsSecond].results) +
                      ", but the model is compiled for the ranks of " +
                      describeShapes(both[keepsSecond].results) +
                      "; compile it for this case with --input-shape or "
                      "--input-value");
}

static FailureOr<Operands>
mergeAttempts(Node &node, const Conditional &conditional, Attempts &attempts) {
  if (attempts.size() == 2) {
    for (int side : {0, 1}) {
      Attempt &kept = attempts[side], &other = attempts[1 - side];
      bool isDropped = other.cannotRun() ||
                       (conditional.isImplicit && succeeded(kept.branch) &&
                        !other.errors.hasConflict && other.getCause());
      if (!isDropped || kept.cannotRun())
        continue;
      report(node, &kept);
      if (failed(kept.branch))
        return failure();
      const Message &cause = *other.getCause();
      return keepOnly(node, conditional, kept,
                      "cannot run with these shapes: " +
                          describeNode(cause.location) + ": " + cause.text);
    }
  }
  report(node, llvm::to_vector(llvm::make_pointer_range(attempts)));
  if (areBothBuilt(attempts))
    return canJoin(attempts)
               ? joinResults(node, conditional.condition, attempts)
               : chooseByRank(node, conditional, attempts);
  if (attempts.size() == 2 || failed(attempts.front().branch))
    return failure();
  inlineBranch(node, std::move(*attempts.front().branch));
  return attempts.front().results;
}

LogicalResult buildConditional(Node &node, const Conditional &conditional) {
  bool includesRest = conditional.isImplicit;
  Attempts attempts = attemptBranches(node, conditional, includesRest);
  if (!includesRest && needsRest(attempts)) {
    includesRest = true;
    attempts = attemptBranches(node, conditional, includesRest);
  }
  FailureOr<Operands> results = mergeAttempts(node, conditional, attempts);
  if (includesRest)
    node.getScope().finish(results);
  return failed(results) ? failure() : node.yieldOperands(*results);
}

} // namespace nn::onnx
