// Each result of a branch or loop has an allocation, into which whatever
// becomes that result is copied, unless it is made there. A loop's arguments
// live in its results' allocations. The symbols that such a value defines pass
// through variables.

#include "EmitControlFlow.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Predicate = arith::CmpIPredicate;

namespace {
class ControlEmitter {
public:
  ControlEmitter(RegionFunction &f, Operation *op,
                 function_ref<void(Block &)> emitBlock)
      : f(f), b(f.b), op(op), emitBlock(emitBlock) {}

  void emit(IfOp branch) {
    declare(op->getResultTypes());
    Value condition = loadFlag(branch.getCondition());
    std::array blocks{f.makeBlock(), f.makeBlock()};
    Block *after = f.makeBlock();
    cf::CondBranchOp::create(b, condition, blocks[0], blocks[1]);
    RegionFunction::Scope outer = f.scope;
    for (auto [block, region] : llvm::zip(blocks, op->getRegions())) {
      b.setInsertionPointToEnd(block);
      emitBlock(region.front());
      pass(region.front().back().getOperands(), op->getResults());
      cf::BranchOp::create(b, after);
      f.scope = outer;
    }
    b.setInsertionPointToEnd(after);
    receive(op->getResults());
  }

  void emit(LoopOp loop) {
    Block &body = loop.getBody().front();
    ValueRange carried = body.getArguments(), results = op->getResults();
    ValueRange stacks = results.drop_front(carried.size());
    declare(carried.getTypes());
    declare(results.getTypes());
    Value goesOn = f.makeVariable(), passes = makeZero(), clock = makeZero();
    b.store(loadFlag(loop.getCondition()), goesOn, 0);
    pass(loop.getInitial(), carried);

    Block *header = f.makeBlock(), *inside = f.makeBlock();
    Block *after = f.makeBlock();
    cf::BranchOp::create(b, header);
    b.setInsertionPointToEnd(header);
    receive(carried);
    Value count = b.load(b.getI64Type(), passes, 0);
    cf::CondBranchOp::create(b, b.load(b.getI1Type(), goesOn, 0), inside,
                             after);

    RegionFunction::Scope outer = f.scope;
    b.setInsertionPointToEnd(inside);
    if (!loop.getBounded())
      checkClock(clock);
    emitBlock(body);
    ValueRange yielded = body.back().getOperands();
    b.store(loadFlag(yielded.front()), goesOn, 0);
    for (auto [item, stack] :
         llvm::zip(yielded.take_back(stacks.size()), stacks))
      append(item, cast<OpResult>(stack), count);
    pass(yielded.slice(1, carried.size()), carried);
    b.store(b.op<arith::AddIOp>(count, f.integer(1)), passes, 0);
    cf::BranchOp::create(b, header);

    f.scope = outer;
    b.setInsertionPointToEnd(after);
    for (auto [last, result] : llvm::zip(carried, results))
      passShape(last, result);
    for (Value stack : stacks)
      passSize(count, dimsOf(stack).front());
    receive(results);
  }

private:
  Value makeZero() {
    Value variable = f.makeVariable();
    b.store(f.integer(0), variable, 0);
    return variable;
  }

  Value loadFlag(Value tensor) {
    return b.load(b.getI1Type(), f.getAddress(tensor), 0);
  }

  void declare(TypeRange types) {
    for (const Atom *symbol : getBareSymbols(types))
      if (!f.scope.sizes.isBound(symbol) && !variables.contains(symbol))
        variables[symbol] = makeZero();
  }

  void failIfDifferent(Value x, Value y, Value applies = {}) {
    Value differs = b.op<arith::CmpIOp>(Predicate::ne, x, y);
    f.failIf(applies ? b.op<arith::AndIOp>(differs, applies) : differs,
             NN_INVALID_ARGUMENT,
             Message(op->getLoc())
                 << "the sizes do not fit: a value that it "
                    "passes on or collects changes its shape");
  }

  void passSize(Value size, Dim target) {
    if (Value variable = variables.lookup(target.getSymbol()))
      b.store(size, variable, 0);
    else
      failIfDifferent(size, f.evaluate(target));
  }

  void passShape(Value source, Value target) {
    for (auto [from, to] : llvm::zip(dimsOf(source), dimsOf(target)))
      if (from != to || variables.contains(to.getSymbol()))
        passSize(f.evaluate(from), to);
  }

  Value getAllocation(size_t index, Value bytes) {
    int64_t allocation =
        op->getAttrOfType<DenseI64ArrayAttr>(kAllocationsAttr)[index];
    return hasDynamicAllocation(op->getResult(index))
               ? f.reserve(allocation, bytes, op->getLoc())
               : f.getScratch(allocation);
  }

  /// Whether a loop's body has updated its argument in place.
  bool isUpdatedInPlace(Value source, size_t index) {
    auto kernel = getOwner(source).getDefiningOp<KernelOp>();
    if (!kernel || !isa<LoopOp>(op) || kernel->getParentOp() != op)
      return false;
    uint64_t allocation =
        op->getAttrOfType<DenseI64ArrayAttr>(kAllocationsAttr)[index];
    return (hasDynamicAllocation(op->getResult(index))
                ? kernel.getBuffer()
                : kernel.getOffset()) == allocation;
  }

  void copy(Value source, Value address, Value bytes) {
    LLVM::MemcpyOp::create(b, address, f.getAddress(source), bytes,
                           /*isVolatile=*/false);
  }

  void pass(ValueRange sources, ValueRange targets) {
    for (auto [index, source, target] : llvm::enumerate(sources, targets)) {
      if (source == target)
        continue;
      passShape(source, target);
      if (isUpdatedInPlace(source, index))
        continue;
      Value bytes = f.evaluate(countBytes(source));
      copy(source, getAllocation(index, bytes), bytes);
    }
  }

  void receive(ValueRange targets) {
    for (const Atom *symbol : getBareSymbols(targets.getTypes()))
      if (Value variable = variables.lookup(symbol))
        f.scope.sizes.bind(symbol, b.load(b.getI64Type(), variable, 0));
    for (auto [index, target] : llvm::enumerate(targets))
      f.scope.addresses[target] = getAllocation(index, f.integer(0));
  }

  /// Adds `item` to a stack that has `count` of them.
  void append(Value item, OpResult stack, Value count) {
    f.failIf(
        b.op<arith::CmpIOp>(Predicate::sge, count, f.integer(kMaxDimension)),
        NN_INVALID_ARGUMENT,
        Message(op->getLoc()) << "it collects too many values");
    Value hasItems = b.op<arith::CmpIOp>(Predicate::ne, count, f.integer(0));
    for (auto [from, to] : llvm::zip(dimsOf(item), dimsOf(stack).dropFront())) {
      if (Value variable = variables.lookup(to.getSymbol()))
        failIfDifferent(f.evaluate(from), b.load(b.getI64Type(), variable, 0),
                        hasItems);
      if (from != to)
        passSize(f.evaluate(from), to);
    }
    Value bytes = f.evaluate(countBytes(item));
    Value offset = b.op<arith::MulIOp>(count, bytes);
    // A stack of static size is full once it has that many.
    if (!hasDynamicAllocation(stack))
      f.failIf(b.op<arith::CmpIOp>(Predicate::sge, count,
                                   f.evaluate(dimsOf(stack).front())),
               NN_INVALID_ARGUMENT,
               Message(op->getLoc()) << "it collects too many values");
    Value allocation = getAllocation(stack.getResultNumber(),
                                     b.op<arith::AddIOp>(offset, bytes));
    copy(item, b.op<LLVM::GEPOp>(f.pointer, b.getI8Type(), allocation, offset),
         bytes);
  }

  void checkClock(Value clock) {
    Value expired =
        f.call(offsetof(nn_context, loop_expired), b.getI32Type(), clock);
    f.failIf(
        b.op<arith::CmpIOp>(Predicate::ne, expired, b.zero(b.getI32Type())),
        NN_DEADLINE_MISSED,
        Message(op->getLoc()) << "the loop ran for longer than the loop "
                                 "timeout allows");
  }

  RegionFunction &f;
  Emitter &b;
  Operation *op;
  function_ref<void(Block &)> emitBlock;
  DenseMap<const Atom *, Value> variables;
};
} // namespace

void nn::cpu::emitControlFlow(RegionFunction &f, Operation *op,
                              function_ref<void(Block &)> emitBlock) {
  ControlEmitter emitter(f, op, emitBlock);
  if (auto branch = dyn_cast<IfOp>(op))
    emitter.emit(branch);
  else
    emitter.emit(cast<LoopOp>(op));
}
