#include "RegionFunction.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

RegionFunction::RegionFunction(RegionOp region, const Twine &name,
                               KernelLibrary &library,
                               RegionConstants &constants,
                               const Symbols *needed)
    : b(region.getLoc(), library.isa, library.globals),
      pointer(b.getPointerType()), region(region), constants(constants) {
  function =
      startFunction(b, name, {pointer, pointer, pointer}, b.getI32Type());
  for (BlockArgument input : region.getArguments()) {
    for (auto [axis, size] : llvm::enumerate(dimsOf(input))) {
      if (!size.getSymbol() || (needed && !needed->contains(size.getSymbol())))
        continue;
      Value shape =
          loadPointer(getField(function.getArgument(1), input.getArgNumber(),
                               offsetof(nn_tensor, dims)));
      scope.sizes.bind(size.getSymbol(), b.load(b.getI64Type(), shape, axis));
    }
  }
}

Value RegionFunction::integer(int64_t value) {
  return b.op<arith::ConstantIntOp>(value, 64);
}

Value RegionFunction::evaluate(Dim size) {
  SmallVector<Value> overflows;
  Value value = scope.sizes.evaluate(b, size, &overflows);
  if (overflows.empty())
    return value;
  // A balanced tree, since LLVM recurses down a chain until its stack ends.
  for (size_t i = 0; i + 1 < overflows.size(); i += 2)
    overflows.push_back(b.op<arith::OrIOp>(overflows[i], overflows[i + 1]));
  failIf(overflows.back(), NN_INVALID_ARGUMENT,
         Message(b.getLoc()) << "a size is too large to compute");
  return value;
}

Value RegionFunction::makeVariable(int64_t count) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  return b.op<LLVM::AllocaOp>(pointer, b.getI64Type(), integer(count));
}

Block *RegionFunction::makeBlock() {
  return &function.getBody().emplaceBlock();
}

void RegionFunction::finish(nn_status status) {
  func::ReturnOp::create(b, b.op<arith::ConstantIntOp>(status, 32));
}

void RegionFunction::returnIfFailed(Value status) {
  Block *failing = makeBlock(), *passing = makeBlock();
  cf::CondBranchOp::create(b,
                           b.op<arith::CmpIOp>(arith::CmpIPredicate::ne, status,
                                               b.zero(status.getType())),
                           failing, passing);
  b.setInsertionPointToEnd(failing);
  func::ReturnOp::create(b, status);
  b.setInsertionPointToEnd(passing);
}

void RegionFunction::failIf(Value condition, nn_status status,
                            const Message &message) {
  Block *failing = makeBlock(), *passing = makeBlock();
  cf::CondBranchOp::create(b, condition, failing, passing);
  b.setInsertionPointToEnd(failing);
  SizeEvaluator sizes = scope.sizes;
  Value details = makeVariable(message.details.size());
  for (auto [index, detail] : llvm::enumerate(message.details))
    b.store(sizes.evaluate(b, detail), details, index);
  call(offsetof(nn_context, format_error), Type(),
       {b.getData(message.text + '\0'), details});
  finish(status);
  b.setInsertionPointToEnd(passing);
}

void RegionFunction::require(RequireOp op) {
  Value signs = integer(0);
  for (Dim value : op.getValues())
    signs = b.op<arith::OrIOp>(signs, evaluate(value));
  Message message(b.getUnknownLoc());
  message.text = op.getMessage();
  message.details = op.getDetails();
  failIf(b.op<arith::CmpIOp>(arith::CmpIPredicate::slt, signs, integer(0)),
         NN_INVALID_ARGUMENT, message);
}

void RegionFunction::read(SizeOp op) {
  const Atom *symbol = op.getSymbol().getSymbol();
  Value value = b.load(elementTypeOf(op.getInput()), getAddress(op.getInput()),
                       op.getIndex());
  if (!value.getType().isInteger(64))
    value = b.op<arith::ExtSIOp>(b.getI64Type(), value);
  value = b.op<arith::MaxSIOp>(value, integer(symbol->least));
  scope.sizes.bind(symbol, b.op<arith::MinSIOp>(value, integer(symbol->most)));
}

Value RegionFunction::loadPointer(Value base, int64_t bytes) {
  return b.op<LLVM::LoadOp>(pointer, b.address(base, b.getI8Type(), bytes));
}

Value RegionFunction::getField(Value tensors, int64_t index, size_t offset) {
  // A later runtime's nn_tensor may be larger than today's.
  Index stride = b.op<arith::IndexCastUIOp>(b.getIndexType(),
                                            b.load(b.getI32Type(), tensors, 0));
  return b.getField<nn_tensor>(
      b.address(tensors, b.getI8Type(), stride * index), offset);
}

Value RegionFunction::getOutputField(int64_t output, size_t offset) {
  return getField(function.getArgument(2), output, offset);
}

void RegionFunction::storeOutputShape(int64_t output, const Dims &shape) {
  Value dims = loadPointer(getOutputField(output, offsetof(nn_tensor, dims)));
  for (auto [axis, size] : llvm::enumerate(shape))
    b.store(evaluate(size), dims, axis);
}

Value RegionFunction::addScratch(int64_t bytes) {
  int64_t offset = llvm::alignTo(
      region->getAttrOfType<IntegerAttr>(kScratchBytesAttr).getInt(),
      NN_ALIGNMENT);
  scratchEnd = offset + bytes;
  return getScratch(offset);
}

Value RegionFunction::getScratch(int64_t offset) {
  return b.address(loadPointer(b.getField<nn_context>(
                       getContext(), offsetof(nn_context, scratch))),
                   b.getI8Type(), offset);
}

Value RegionFunction::checkMemory(Value memory, Location loc) {
  failIf(b.op<LLVM::ICmpOp>(LLVM::ICmpPredicate::eq, memory,
                            b.op<LLVM::ZeroOp>(pointer)),
         NN_OUT_OF_MEMORY, Message(loc) << "there is no memory for its result");
  return memory;
}

Value RegionFunction::reserve(int64_t buffer, Value bytes, Location loc) {
  return checkMemory(
      call(offsetof(nn_context, reserve), pointer, {integer(buffer), bytes}),
      loc);
}

Value RegionFunction::getAddress(Value tensor) {
  auto [owner, offset] = locateInOwner(tensor);
  Value base = scope.addresses.lookup(owner);
  if (auto constant = owner.getDefiningOp<ConstantOp>()) {
    int64_t index = constants.try_emplace(constant.getValue(), constants.size())
                        .first->second;
    base = loadPointer(loadPointer(b.getField<nn_context>(
                           getContext(), offsetof(nn_context, constants))),
                       index * b.isa.getPointerBits() / 8);
  } else if (auto kernel = owner.getDefiningOp<KernelOp>(); kernel && !base) {
    base = kernel.getOutput()
               ? b.address(loadPointer(getOutputField(
                               *kernel.getOutput(), offsetof(nn_tensor, data))),
                           b.getI8Type(), *kernel.getOffset())
               : getScratch(*kernel.getOffset());
  } else if (!base) {
    base = loadPointer(getField(function.getArgument(1),
                                cast<BlockArgument>(owner).getArgNumber(),
                                offsetof(nn_tensor, data)));
  }
  if (offset == 0)
    return base;
  return b.op<LLVM::GEPOp>(pointer, b.getI8Type(), base, evaluate(offset));
}
