// If. Ranks are static here but not in ONNX, so:
//
// 1. Each branch that the condition may take is built apart, with its errors
//    held back.
// 2. If their results cannot be joined, both are built again, each followed by
//    the rest of the enclosing graph. Should that not help, the If around this
//    one does the same.
// 3. A branch whose shapes do not fit could only fail if it ran, and so becomes
//    a check of the condition.

#include "OpTable.h"
#include "Scope.h"

#include "nn/Dialect/ControlFlow.h"
#include "nn/Support/Diagnostics.h"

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
    return failed(branch) && !faults.hasRefusal && !faults.hasConflict &&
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
  Faults faults = {};
};

using Attempts = SmallVector<Attempt, 2>;
} // namespace

/// Whether it is the dialect's complaint about an element type.
static bool isAboutTypes(StringRef text) {
  return text.contains("op operand #") || text.contains("op result #");
}

static Attempt attemptBranch(Node &node, bool isTaken, bool includesRest) {
  Scope &scope = node.getScope();
  Faults earlier = std::exchange(scope.getState().faults, {});
  Attempt attempt{isTaken};
  ScopedDiagnosticHandler holdBack(node.getContext(), [&](Diagnostic &message) {
    attempt.messages.push_back(
        {message.getLocation(), message.getSeverity(), message.str()});
    scope.getState().faults.hasRefusal |= isAboutTypes(message.str());
  });
  auto buildRest = [&](GraphBuilder &b, ArrayRef<Operand> outputs) {
    return scope.importRest(b, outputs);
  };
  const proto::Graph &graph =
      node.findAttribute(isTaken ? "then_branch" : "else_branch")->graph();
  attempt.branch = buildBranch(node, [&](GraphBuilder &b) -> FailureOr<Values> {
    Scope inner(scope, graph,
                includesRest ? Scope::Sequel(buildRest) : Scope::Sequel());
    FailureOr<Operands> results = inner.import(b, {});
    if (failed(results))
      return failure();
    attempt.results = *results;
    return Values(llvm::map_range(*results, std::mem_fn(&Operand::tensor)));
  });
  attempt.faults = std::exchange(scope.getState().faults, earlier);
  return attempt;
}

static Attempts attemptBranches(Node &node, Value condition,
                                bool includesRest) {
  std::optional<SmallVector<double>> known = readConstant(condition);
  Attempts attempts;
  for (bool isTaken : {true, false})
    if (!known || (known->front() != 0) == isTaken)
      attempts.push_back(attemptBranch(node, isTaken, includesRest));
  return attempts;
}

static bool areBothBuilt(const Attempts &attempts) {
  return attempts.size() == 2 && succeeded(attempts[0].branch) &&
         succeeded(attempts[1].branch);
}

static bool canJoin(const Attempts &attempts) {
  return llvm::equal(attempts[0].results, attempts[1].results,
                     [](const Operand &x, const Operand &y) {
                       return x.tensor && y.tensor &&
                              rankOf(x.tensor) == rankOf(y.tensor);
                     });
}

static bool needsRest(const Attempts &attempts) {
  if (areBothBuilt(attempts))
    return !canJoin(attempts);
  return (attempts.front().faults.hasConflict ||
          attempts.back().faults.hasConflict) &&
         !attempts.front().faults.hasRefusal &&
         !attempts.back().faults.hasRefusal;
}

/// What the branches have in common is said once.
static void report(Node &node, ArrayRef<const Attempt *> attempts) {
  Faults &faults = node.getScope().getState().faults;
  for (const Attempt *attempt : attempts) {
    faults.hasRefusal |= attempt->faults.hasRefusal;
    faults.hasConflict |= attempt->faults.hasConflict;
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

static FailureOr<Operands> join(Node &node, Value condition, Attempts &both) {
  if (!canJoin(both)) {
    node.getScope().getState().faults.hasConflict = true;
    return node.error() << "the branches lead to results of different ranks, "
                        << describeShapes(both[0].results) << " and "
                        << describeShapes(both[1].results) << "; make the "
                        << "condition constant with --input-shape or "
                        << "--input-value";
  }
  FailureOr<Values> joined = joinBranches(
      node, condition, std::move(*both[0].branch), std::move(*both[1].branch));
  if (failed(joined))
    return failure();
  Operands results = both[0].results;
  for (auto [result, value] : llvm::zip(results, *joined))
    result.tensor = value;
  return results;
}

static void forbid(Node &node, Value condition, const Attempt &attempt) {
  const Message &cause = *attempt.getCause();
  node.check(node.compare(condition, Comparison::NotEqual,
                          node.like(condition, attempt.isTaken)),
             Twine("If takes its ") + (attempt.isTaken ? "then" : "else") +
                 " branch, which cannot run with these shapes: " +
                 describeNode(cause.location) + ": " + cause.text);
}

static FailureOr<Operands> settle(Node &node, Value condition,
                                  Attempts &attempts) {
  SmallVector<Attempt *> viable;
  for (Attempt &attempt : attempts)
    if (!attempt.cannotRun())
      viable.push_back(&attempt);
  if (viable.empty())
    viable = llvm::to_vector(llvm::make_pointer_range(attempts));
  report(node, viable);
  if (llvm::any_of(viable, [](Attempt *one) { return failed(one->branch); }))
    return failure();
  if (viable.size() == 2)
    return join(node, condition, attempts);
  for (const Attempt &attempt : attempts)
    if (attempt.cannotRun())
      forbid(node, condition, attempt);
  inlineBranch(node, std::move(*viable.front()->branch));
  return viable.front()->results;
}

static LogicalResult buildIf(Node &node) {
  for (StringRef name : {"then_branch", "else_branch"}) {
    const proto::Graph *graph = getSubgraph(node, name, 0);
    if (!graph)
      return failure();
    if (graph->outputs_size() != node.getResultCount())
      return node.refuse() << "has " << node.getResultCount()
                           << " outputs, but " << name << " has "
                           << graph->outputs_size();
  }
  Value condition =
      node.convert(node.reshape(node.input(0), {}), node.getI1Type());
  if (!condition)
    return failure();
  Attempts attempts = attemptBranches(node, condition, /*includesRest=*/false);
  bool includesRest = needsRest(attempts);
  if (includesRest)
    attempts = attemptBranches(node, condition, includesRest);
  FailureOr<Operands> results = settle(node, condition, attempts);
  if (includesRest)
    node.getScope().finish(results);
  return failed(results) ? failure() : node.yieldOperands(*results);
}

ArrayRef<OpEntry> getBranchOps() {
  static const OpEntry ops[] = {
      {"If", {1, 1, Arity::kAny}, buildIf, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
