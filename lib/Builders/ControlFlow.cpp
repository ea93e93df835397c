#include "nn/Builders/ControlFlow.h"

#include "mlir/IR/Verifier.h"
#include "nn/Builders/Complex.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

FailureOr<Branch>
nn::buildBranch(GraphBuilder &b,
                function_ref<FailureOr<Values>(GraphBuilder &)> build) {
  auto block = std::make_unique<Block>();
  GraphBuilder inner(b.getLoc(), b.getContext());
  inner.setInsertionPointToEnd(block.get());
  FailureOr<Values> results = build(inner);
  if (failed(results) || inner.hasFailed())
    return failure();
  return Branch{std::move(block), *results};
}

Values nn::inlineBranch(GraphBuilder &b, Branch branch) {
  b.getBlock()->getOperations().splice(b.getInsertionPoint(),
                                       branch.block->getOperations());
  return branch.results;
}

static void attach(Branch branch, Region &region, Location loc) {
  OpBuilder b(loc.getContext());
  b.setInsertionPointToEnd(branch.block.get());
  YieldOp::create(b, loc, branch.results);
  region.push_back(branch.block.release());
}

static LogicalResult checkAlike(GraphBuilder &b, ValueRange first,
                                ValueRange second, StringRef what) {
  if (first.size() != second.size())
    return b.fail() << what << " has " << first.size() << " and "
                    << second.size() << " values";
  for (auto [index, x, y] : llvm::enumerate(first, second))
    if (elementTypeOf(x) != elementTypeOf(y) || rankOf(x) != rankOf(y))
      return b.fail() << what << " has both " << elementTypeOf(x) << " "
                      << formatList(dimsOf(x)) << " and " << elementTypeOf(y)
                      << " " << formatList(dimsOf(y)) << " as value " << index;
  return success();
}

/// With a new symbol wherever the two may differ.
static Dims generalize(GraphBuilder &b, Dims dims, const Dims &other) {
  for (auto [dim, alternative] : llvm::zip(dims, other))
    if (dim != alternative)
      dim = makeSizeSymbol(b.getContext());
  return dims;
}

template <typename Op>
static FailureOr<Values> finish(GraphBuilder &b, Op op) {
  if (succeeded(op.verifyInvariantsImpl()) && succeeded(op.verifyRegions()))
    return Values(op.getResults());
  op.erase();
  return b.fail() << "the control flow cannot be built";
}

FailureOr<Values> nn::joinBranches(GraphBuilder &b, Value condition,
                                   Branch taken, Branch otherwise) {
  condition = b.reshape(condition, {});
  if (!condition)
    return failure();
  if (std::optional<Dims> known = getKnownElements(condition);
      known && known->isStatic())
    return inlineBranch(b, std::move(known->front() != 0 ? taken : otherwise));
  if (failed(checkAlike(b, taken.results, otherwise.results, "the branch")))
    return failure();
  SmallVector<Type> types;
  for (auto [x, y] : llvm::zip(taken.results, otherwise.results))
    types.push_back(
        getTensorType(generalize(b, dimsOf(x), dimsOf(y)), elementTypeOf(x)));
  auto op = IfOp::create(b, types, condition);
  attach(std::move(taken), op.getThenRegion(), b.getLoc());
  attach(std::move(otherwise), op.getElseRegion(), b.getLoc());
  return finish(b, op);
}

namespace {
class LoopBuilder {
public:
  LoopBuilder(GraphBuilder &b, ValueRange initial)
      : b(b), initial(initial), types(initial.getTypes()) {}

  /// Ends, since each round leaves fewer sizes that are taken to be constant.
  FailureOr<Branch> buildToFixpoint(LoopBody body) {
    while (true) {
      firstInnerSymbol = makeSizeSymbol(b.getContext()).getSymbol()->id;
      FailureOr<Branch> iteration = buildBranch(
          b, [&](GraphBuilder &inner) { return buildIteration(inner, body); });
      if (failed(iteration) || !widenTypes(iteration->results))
        return iteration;
    }
  }

  SmallVector<Type> getResultTypes(ValueRange yielded) {
    SmallVector<Type> results;
    for (auto [type, first] : llvm::zip(types, initial))
      results.push_back(getTensorType(
          generalize(b, dimsOf(type), dimsOf(first)), elementTypeOf(first)));
    Dim count = makeSizeSymbol(b.getContext());
    for (Value item : yielded.drop_front(1 + initial.size())) {
      Dims dims{count};
      for (Dim dim : dimsOf(item))
        dims.push_back(isOuter(dim) ? dim : makeSizeSymbol(b.getContext()));
      results.push_back(getTensorType(dims, elementTypeOf(item)));
    }
    return results;
  }

private:
  FailureOr<Values> buildIteration(GraphBuilder &inner, LoopBody body) {
    Block *block = inner.getBlock();
    for (Type type : types)
      block->addArgument(type, b.getLoc());
    FailureOr<Iteration> next = body(inner, block->getArguments());
    if (failed(next) || inner.hasFailed() ||
        failed(checkAlike(b, initial, next->carried, "the loop")))
      return failure();
    Values yielded{inner.reshape(next->shouldContinue, {})};
    yielded.append(next->carried);
    yielded.append(next->items);
    return yielded;
  }

  /// Whether a size that was taken to be constant has changed.
  bool widenTypes(ValueRange yielded) {
    bool changes = false;
    for (auto [type, first, next] :
         llvm::zip(types, initial, yielded.drop_front())) {
      Dims dims = dimsOf(type);
      for (auto [dim, start, end] :
           llvm::zip(dims, dimsOf(first), dimsOf(next))) {
        if (dim != start || dim == end)
          continue;
        dim = makeSizeSymbol(b.getContext());
        varying.insert(dim.getSymbol());
        changes = true;
      }
      type = getTensorType(dims, elementTypeOf(first));
    }
    return changes;
  }

  bool isOuter(Dim dim) const {
    bool result = true;
    dim.forEachSymbol([&](const Atom *symbol) {
      result &= symbol->id < firstInnerSymbol && !varying.contains(symbol);
    });
    return result;
  }

  GraphBuilder &b;
  ValueRange initial;
  SmallVector<Type> types;
  Symbols varying;
  int64_t firstInnerSymbol = 0;
};
} // namespace

FailureOr<Values> nn::buildLoop(GraphBuilder &b, Value condition,
                                ValueRange initial, bool isBounded,
                                LoopBody body) {
  condition = b.reshape(condition, {});
  if (!condition)
    return failure();
  LoopBuilder loop(b, initial);
  FailureOr<Branch> iteration = loop.buildToFixpoint(body);
  if (failed(iteration))
    return failure();
  auto op = LoopOp::create(b, loop.getResultTypes(iteration->results),
                           condition, initial, isBounded);
  attach(std::move(*iteration), op.getBody(), b.getLoc());
  return finish(b, op);
}

FailureOr<Values> nn::buildCountedLoop(
    GraphBuilder &b, Dim count, ValueRange initial,
    function_ref<FailureOr<Iteration>(GraphBuilder &, Dim, ValueRange)> body) {
  auto isBelowCount = [&](GraphBuilder &builder, Value counter) {
    return builder.compare(counter, Comparison::Less,
                           builder.sizeLike(counter, count));
  };
  Values carried{b.integers(b.getI64Type(), {}, 0)};
  llvm::append_range(carried, initial);
  FailureOr<Values> results = buildLoop(
      b, isBelowCount(b, carried[0]), carried, /*isBounded=*/true,
      [&](GraphBuilder &inner, ValueRange values) -> FailureOr<Iteration> {
        Dim iteration = makeSizeSymbol(b.getContext());
        SizeOp::create(inner, values[0], 0, iteration);
        FailureOr<Iteration> next = body(inner, iteration, values.drop_front());
        if (failed(next))
          return failure();
        Value counter = inner.make<AddOp>(values[0], inner.like(values[0], 1));
        next->carried.insert(next->carried.begin(), counter);
        next->shouldContinue = isBelowCount(inner, counter);
        return next;
      });
  if (failed(results))
    return failure();
  results->erase(results->begin());
  for (Value &stack : llvm::drop_begin(*results, initial.size()))
    stack = b.reshape(stack, Dims{count}.join(dimsOf(stack).dropFront()));
  if (b.hasFailed())
    return failure();
  return results;
}
