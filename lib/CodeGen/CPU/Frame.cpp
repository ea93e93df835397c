#include "Frame.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "nn/Dialect/Symbols.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

static Value locate(RegionFunction &f, int64_t slot) {
  return f.b.address(f.function.getArguments().back(), f.b.getI64Type(), slot);
}

void Frame::restore(RegionFunction &f, ArrayRef<Operation *> ops) {
  (void)f.function.insertArgument(f.function.getNumArguments(), f.pointer,
                                  nullptr, f.b.getLoc());
  for (auto [symbol, slot] : symbols)
    f.scope.sizes.bind(symbol,
                       f.b.op<LLVM::LoadOp>(f.b.getI64Type(), locate(f, slot)));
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
