#include "nn/Dialect/Shape/Symbols.h"

#include "Dialect/IR/Number.h"

using namespace mlir;
using namespace nn;

static DimUniquer &getUniquer(MLIRContext *context) {
  return context->getOrLoadDialect<NNDialect>()->sizes;
}

static Dim makeSymbol(DimUniquer &sizes, Atom::Kind kind) {
  return sizes.getSymbol(kind, sizes.nextSymbol++)->asDim();
}

Dim nn::makeSizeSymbol(MLIRContext *context) {
  return makeSymbol(getUniquer(context), Atom::Kind::Size);
}

Dim nn::makeValueSymbol(MLIRContext *context) {
  return makeSymbol(getUniquer(context), Atom::Kind::Value);
}

Dims nn::nameUnknownDims(MLIRContext *context, Dims dims) {
  for (Dim &dim : dims)
    if (!dim.isKnown())
      dim = makeSizeSymbol(context);
  return dims;
}

void nn::restartSymbols(Operation *root) {
  int64_t next = 0;
  for (const Atom *symbol : getUsedSymbols(root))
    next = std::max(next, symbol->id + 1);
  getUniquer(root->getContext()).nextSymbol = next;
}

Symbols nn::getBareSymbols(TypeRange tensors) {
  Symbols symbols;
  for (Type tensor : tensors)
    for (Dim dim : dimsOf(tensor))
      if (const Atom *symbol = dim.getSymbol())
        symbols.insert(symbol);
  return symbols;
}

static void addSymbols(Attribute attribute, Symbols &symbols) {
  if (auto list = dyn_cast_if_present<DimsAttr>(attribute))
    for (Dim dim : list.getDims())
      dim.forEachSymbol([&](const Atom *symbol) { symbols.insert(symbol); });
}

static void addSymbols(TypeRange types, Symbols &symbols) {
  for (Type type : types)
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      addSymbols(tensor.getEncoding(), symbols);
}

/// Leaves out the op's blocks.
static void addOwnSymbols(Operation *op, Symbols &symbols) {
  addSymbols(op->getOperandTypes(), symbols);
  addSymbols(op->getResultTypes(), symbols);
  if (op->getName().getDialectNamespace().starts_with("nn"))
    for (StringAttr name : op->getName().getAttributeNames())
      addSymbols(op->getAttr(name), symbols);
}

Symbols nn::getUsedSymbols(Operation *op) {
  Symbols symbols;
  op->walk([&](Operation *member) {
    addOwnSymbols(member, symbols);
    for (Region &region : member->getRegions())
      if (!region.empty())
        addSymbols(region.getArgumentTypes(), symbols);
  });
  return symbols;
}

static LogicalResult checkScope(Location loc, TypeRange types, Symbols used,
                                const Symbols &scope) {
  addSymbols(types, used);
  for (const Atom *symbol : used)
    if (!scope.contains(symbol))
      return emitError(loc) << "nothing gives the symbol " << symbol->text
                            << " a value before it is used";
  for (Type type : types)
    if (!dimsOf(type).isKnown())
      return emitError(loc) << type << " does not say what its dynamic sizes "
                            << "are; nn-infer-shapes works them out";
  return success();
}

static LogicalResult verifyBlock(Block &block, Symbols scope) {
  scope.insert_range(getBareSymbols(block.getArgumentTypes()));
  if (failed(checkScope(block.getParentOp()->getLoc(), block.getArgumentTypes(),
                        {}, scope)))
    return failure();
  for (Operation &op : block) {
    if (isa<ControlFlowOp>(op)) {
      for (Region &region : op.getRegions())
        if (failed(verifyBlock(region.front(), scope)))
          return failure();
      scope.insert_range(getBareSymbols(op.getResultTypes()));
    }
    if (auto size = dyn_cast<SizeOp>(op);
        size && !scope.insert(size.getSymbol().getSymbol()))
      return size.emitOpError()
             << "gives " << size.getSymbol().str() << " a second value";
    Symbols used;
    addOwnSymbols(&op, used);
    if (failed(checkScope(op.getLoc(), op.getResultTypes(), used, scope)))
      return failure();
  }
  return success();
}

LogicalResult nn::verifySymbols(Block &body) { return verifyBlock(body, {}); }

std::optional<Dims> nn::getKnownElements(Value tensor) {
  if (auto sizes = tensor.getDefiningOp<SizesOp>())
    return sizes.getValues();
  ElementsAttr data = getConstantElements(tensor);
  if (!data || !elementTypeOf(tensor).isInteger())
    return std::nullopt;
  Numbers numbers(tensor, data);
  Dims values;
  // The least int64 would stand for an unknown size.
  for (int64_t i : llvm::seq(data.getNumElements()))
    values.push_back(std::max(
        numbers[i].integer().tryExtValue().value_or(INT64_MAX), -INT64_MAX));
  return values;
}
