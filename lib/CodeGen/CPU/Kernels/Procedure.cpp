#include "Kernel.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

static Index getOffset(Value tensor, ValueRange indices) {
  return linearize(Position(indices.begin(), indices.end()), dimsOf(tensor));
}

/// Makes `op` go through a pointer, if it reads or writes an element, and
/// computes it if it is a size.
static void usePointer(Kernel &kernel, Operation *op) {
  Emitter &b = kernel.b;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  if (auto store = dyn_cast<memref::StoreOp>(op)) {
    b.store(store.getValue(), kernel.output,
            getOffset(kernel.root->getResult(0), store.getIndices()));
    op->erase();
  } else if (auto size = dyn_cast<DimOp>(op)) {
    size.replaceAllUsesWith(b.materialize(size.getValue()));
    op->erase();
  } else if (isa<memref::LoadOp, tensor::ExtractOp>(op)) {
    bool isOwn = isa<memref::LoadOp>(op);
    Value source = isOwn ? kernel.root->getResult(0) : op->getOperand(0);
    Value element = op->getResult(0);
    Value base = isOwn ? kernel.output : kernel.pointers.at(source);
    element.replaceAllUsesWith(
        b.load(element.getType(), base,
               getOffset(source, op->getOperands().drop_front())));
    op->erase();
  }
}

// The body is copied as it is, as one work item.
Work nn::cpu::emitProcedure(Kernel &kernel, ProcedureOp op) {
  Emitter &b = kernel.b;
  if (op.getInitial() && !isMadeInPlace(op, 0))
    b.copy(kernel.pointers.at(op.getInitial()), kernel.output, countBytes(op));
  IRMapping copies;
  for (auto constant : op->getBlock()->getOps<arith::ConstantOp>())
    b.clone(*constant, copies);
  for (Operation &member : *op.getBody())
    b.clone(member, copies);
  b.getBlock()->walk([&](Operation *copy) { usePointer(kernel, copy); });
  return {.items = 1, .cycles = 0, .name = "serial"};
}
