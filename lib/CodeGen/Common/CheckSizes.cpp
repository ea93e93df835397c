#include "Message.h"

#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

#include <set>

namespace nn {
#define GEN_PASS_DEF_CHECKSIZES
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static void require(GraphBuilder &b, const Dims &values,
                    const Message &message) {
  if (!values.empty())
    RequireOp::create(b, values, message.text, message.details);
}

static void checkOp(GraphOp op, std::set<std::string> &checked) {
  SizeRules rules;
  Value result = op->getResult(0);
  Dims declared = dimsOf(result), inferred = *op.inferShape(rules);
  rules.equal(inferred, declared);
  for (Dim size : declared) {
    rules.atMost(0, size);
    rules.atMost(size, kMaxDimension);
  }
  llvm::erase_if(rules.pending, [&](Dim value) {
    return !checked.insert(value.str()).second;
  });

  Message message(op->getLoc());
  message << "the sizes do not fit: " << op->getName().getStringRef();
  for (OpOperand &operand : op->getOpOperands())
    message << (operand.getOperandNumber() ? " and " : " of ")
            << dimsOf(operand.get());
  if (op->hasTrait<ExplicitShape>())
    message << " to give " << declared;
  GraphBuilder b(op);
  require(b, rules.pending, message);
  if (inferred == declared)
    return;
  // A kernel's loops take equal sizes to be spelt the same.
  b.setInsertionPointAfter(op);
  auto view = ReshapeOp::create(b, result.getType(), result, declared);
  result.replaceAllUsesExcept(view, view);
  result.setType(getTensorType(inferred, elementTypeOf(result)));
}

static LogicalResult expand(CheckOp op) {
  GraphBuilder b(op);
  bool isFlag = elementTypeOf(op.getInput()).isInteger(1);
  Shape axes = llvm::to_vector(llvm::seq(rankOf(op.getInput())));
  FailureOr<Dims> read = failure();
  for (Reduction kind : {Reduction::Min, Reduction::Max}) {
    if (dimsOf(op.getInput()).product() != 1)
      read = b.readDims(b.make<ReduceOp>(op.getInput(), kind, axes));
    else if (failed(read))
      read = b.readDims(op.getInput());
    if (failed(read))
      return failure();
    Dim value = read->front();
    Dim margin =
        kind == Reduction::Min ? value - op.getLow() : op.getHigh() - value;
    Message message(op.getLoc());
    message << op.getText();
    if (!isFlag)
      message << " is " << value << ", but must lie between " << op.getLow()
              << " and " << op.getHigh();
    require(b, {margin}, message);
    if (isFlag && op.getHigh() == 1)
      break;
  }
  op.erase();
  return success();
}

/// `checked` holds the values that are known not to be negative here.
static LogicalResult checkBlock(Block &block, std::set<std::string> checked) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    for (Region &region : op.getRegions())
      if (failed(checkBlock(region.front(), checked)))
        return failure();
    if (auto graphOp = dyn_cast<GraphOp>(op))
      checkOp(graphOp, checked);
    else if (auto check = dyn_cast<CheckOp>(op); check && failed(expand(check)))
      return failure();
  }
  return success();
}

/// The first op that depends on both arguments, or else on the second.
static Location findMeeting(Value first, Value second) {
  Block *body = second.getParentBlock();
  DenseMap<Operation *, int> sources;
  auto passOn = [&](auto users, int bits) {
    for (Operation *user : users)
      sources[body->findAncestorOpInBlock(*user)] |= bits;
  };
  passOn(first.getUsers(), 1);
  passOn(second.getUsers(), 2);
  Operation *reader = nullptr;
  for (Operation &op : body->without_terminator()) {
    int bits = sources.lookup(&op);
    if (bits == 3)
      return op.getLoc();
    if (bits == 2 && !reader)
      reader = &op;
    passOn(op.getUsers(), bits);
  }
  return (reader ? reader : body->getParentOp())->getLoc();
}

/// Gives each dynamic size of an argument a symbol of its own, and compares it
/// with what the argument's type said.
static void checkArguments(RegionOp region) {
  Block &body = region.front();
  GraphBuilder b(&*llvm::find_if_not(body, llvm::IsaPred<ConstantOp, SizeOp>));
  DenseMap<const Atom *, Value> owners;
  SmallVector<std::pair<Value, Dims>> renamed;
  for (BlockArgument argument : body.getArguments()) {
    Dims declared = dimsOf(argument), own = declared;
    for (Dim &size : own)
      if (!size.isStatic() &&
          !(size.getSymbol() &&
            owners.try_emplace(size.getSymbol(), argument).second))
        size = makeSizeSymbol(region.getContext());
    if (own != declared)
      renamed.emplace_back(argument, own);
  }
  for (auto [argument, own] : renamed) {
    Dims declared = dimsOf(argument);
    for (auto [size, expected] : llvm::zip(own, declared)) {
      if (size == expected)
        continue;
      Value owner = owners.lookup_or(expected.getSymbol(), argument);
      Message message(findMeeting(owner, argument));
      message << "the sizes do not fit: the model declares that " << own
              << " must be " << declared << ", to match its other inputs";
      require(b, {size - expected, expected - size}, message);
    }
    auto view = ReshapeOp::create(b, argument.getType(), argument, declared);
    argument.replaceAllUsesExcept(view, view);
    argument.setType(getTensorType(own, elementTypeOf(argument)));
  }
  region.setFunctionType(
      b.getFunctionType(body.getArgumentTypes(), region.getResultTypes()));
}

namespace {
struct CheckSizes : nn::impl::CheckSizesBase<CheckSizes> {
  void runOnOperation() override {
    restartSymbols(getOperation());
    for (RegionOp region : getOperation().getOps<RegionOp>()) {
      if (llvm::all_of(region.getArguments(), [](Value argument) {
            return dimsOf(argument).isKnown();
          }))
        checkArguments(region);
      if (failed(verifySymbols(region.front())) ||
          failed(checkBlock(region.front(), {})))
        return signalPassFailure();
    }
  }
};
} // namespace
