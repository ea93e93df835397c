#include "Module.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/Iterators.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn {

OwningOpRef<ModuleOp>
buildModule(MLIRContext *context,
            function_ref<LogicalResult(func::FuncOp)> buildBody) {
  context->loadDialect<NNDialect, func::FuncDialect, quant::QuantDialect>();
  Location location = UnknownLoc::get(context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  OpBuilder b = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(b, location, kModelFunction,
                                       b.getFunctionType({}, {}));
  function.addEntryBlock();
  if (failed(buildBody(function)))
    return nullptr;
  // Such as the constants that became attributes.
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  return module;
}

void keepTensors(func::FuncOp function, KeptTensors kept, unsigned position,
                 ArrayRef<NodeResult> results) {
  Block &body = function.front();
  DenseSet<Value> varying(llvm::from_range, body.getArguments());
  for (Operation &op : body)
    if (op.getNumRegions() > 0 ||
        llvm::any_of(op.getOperands(),
                     [&](Value operand) { return varying.contains(operand); }))
      varying.insert_range(op.getResults());

  Builder b(function);
  SmallVector<Value> values;
  SmallVector<DictionaryAttr> names;
  for (const auto &[node, tensor, value] : results) {
    if (!varying.contains(value))
      continue;
    values.push_back(value);
    names.push_back(b.getDictionaryAttr(
        {b.getNamedAttr(kNameAttr,
                        b.getStringAttr(Twine(kKeptTensorPrefix) + tensor)),
         b.getNamedAttr(kSignatureNameAttr,
                        b.getStringAttr(Twine(kKeptNodePrefix) + node))}));
  }
  unsigned inputCount = llvm::count(StateKeys(function).arguments, "");
  for (auto [value, name] : llvm::zip(values, names)) {
    Type element = elementTypeOf(value);
    if (kept != KeptTensors::OutputsAndInputs ||
        !typeOf(value).hasStaticShape() ||
        !(isQuantized(element) || element.isInteger(8)))
      continue;
    (void)function.insertArgument(inputCount, value.getType(), name,
                                  value.getLoc());
    Value fed = function.getArgument(inputCount++);
    value.replaceAllUsesWith(fed);
    // A cast back to the quantised type has been folded away.
    if (auto cast = value.getDefiningOp<StorageCastOp>();
        cast && !isQuantized(element) &&
        !isa<BlockArgument>(cast.getOperand())) {
      Value source = cast.getOperand();
      OpBuilder start = OpBuilder::atBlockBegin(&body);
      source.replaceAllUsesExcept(
          StorageCastOp::create(start, cast.getLoc(), source.getType(), fed),
          cast);
    }
  }
  body.back().insertOperands(position, values);
  (void)function.insertResults(SmallVector<unsigned>(values.size(), position),
                               ValueRange(values).getTypes(), names);
}

LogicalResult checkNodeCount(int64_t count, Location location) {
  constexpr int64_t maxNodes = 1 << 18;
  if (count <= maxNodes)
    return success();
  return emitError(location) << "the model has " << count
                             << " nodes, past the limit of " << maxNodes;
}

} // namespace nn
