#include "Frame.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

static Value locate(RegionFunction &f, int64_t slot) {
  return f.b.address(f.function.getArguments().back(), f.b.getI64Type(), slot);
}

Symbols nn::cpu::getNeededSymbols(ArrayRef<Operation *> ops) {
  Symbols needed;
  for (Operation *op : ops) {
    needed.insert_range(getUsedSymbols(op));
    // A view's address is computed where it is read.
    op->walk([&](Operation *member) {
      for (Value operand : member->getOperands())
        if (isa<RankedTensorType>(operand.getType()))
          locateInOwner(operand).second.forEachSymbol(
              [&](const Atom *symbol) { needed.insert(symbol); });
    });
  }
  return needed;
}

void Frame::restore(RegionFunction &f, ArrayRef<Operation *> ops,
                    const Symbols &needed) {
  (void)f.function.insertArgument(f.function.getNumArguments(), f.pointer,
                                  nullptr, f.b.getLoc());
  for (const Atom *symbol : needed)
    if (symbols.contains(symbol))
      f.scope.sizes.bind(
          symbol,
          f.b.op<LLVM::LoadOp>(f.b.getI64Type(), locate(f, symbols[symbol])));
  for (Operation *op : ops) {
    op->walk([&](Operation *member) {
      for (Value operand : member->getOperands()) {
        if (!isa<RankedTensorType>(operand.getType()))
          continue;
        Value owner = locateInOwner(operand).first;
        if (addresses.contains(owner) && !f.scope.addresses.contains(owner))
          f.scope.addresses[owner] =
              f.b.op<LLVM::LoadOp>(f.pointer, locate(f, addresses[owner]));
      }
    });
  }
}

void Frame::save(RegionFunction &f, ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    for (const Atom *symbol : getUsedSymbols(op))
      if (f.scope.sizes.isBound(symbol) &&
          symbols.try_emplace(symbol, size()).second)
        LLVM::StoreOp::create(f.b, f.evaluate(symbol->asDim()),
                              locate(f, symbols[symbol]));
    for (Value result : op->getResults())
      if (Value address = f.scope.addresses.lookup(result))
        LLVM::StoreOp::create(
            f.b, address,
            locate(f, addresses.try_emplace(result, size()).first->second));
  }
}
