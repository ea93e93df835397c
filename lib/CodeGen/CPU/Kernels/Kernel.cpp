#include "Kernel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

Kernel::Kernel(Emitter &b, KernelOp op, Pointers pointers, Value output,
               Value begin, Value end)
    : KernelParts(getParts(op)), b(b), pointers(std::move(pointers)),
      output(output), takesRows(op->hasAttr(kRowsAttr)), begin(begin),
      end(end) {}

Dim Kernel::forEachItem(const Dims &shape,
                        function_ref<void(const Position &)> body) {
  b.loop(begin, end, [&](Index item) {
    if (isBackwards)
      item = b.op<arith::SelectOp>(isBackwards,
                                   b.materialize(Index(begin) + end - 1 - item),
                                   b.materialize(item));
    body(b.delinearize(item, shape));
  });
  return shape.product();
}

void Kernel::finish(ArrayRef<Index> position, int64_t lanes, Value rootValue) {
  Value result = rootValue ? b.resize(rootValue, lanes) : Value();
  if (epilogue) {
    Vectorizer vectorizer(b, pointers, epilogue, position, lanes);
    if (root)
      vectorizer.supply(root->getResult(0), result);
    result = computeEpilogue(vectorizer);
  }
  storeResult(position, result);
}

void Kernel::finish(ArrayRef<Index> position, int64_t lanes, OpOperand &input,
                    Value vector) {
  Vectorizer vectorizer(b, pointers, epilogue, position, lanes);
  vectorizer.supply(input, b.resize(vector, lanes));
  storeResult(position, computeEpilogue(vectorizer));
}

Value Kernel::computeEpilogue(Vectorizer &vectorizer) {
  return vectorizer.getVector(epilogue.getBody()->back().getOperand(0));
}

void Kernel::storeResult(ArrayRef<Index> position, Value result) {
  Operation *last = epilogue ? epilogue : root;
  b.store(result, output, linearize(position, dimsOf(last->getResult(0))));
}

void Kernel::finishPixel(Position at, const Dims &pixels, const Index &channel,
                         int64_t lanes, Value rootValue) {
  if (Dims own = dimsOf(root->getResult(0)).dropBack(); own != pixels)
    at = b.delinearize(linearize(at, pixels), own);
  at.push_back(channel + Index::lane());
  finish(at, lanes, rootValue);
}

void Kernel::finishInterleaved(Position position, int64_t lanes, unsigned axis,
                               int64_t count) {
  Index offset = linearize(position, dimsOf(epilogue.getResult(0)));
  Value joined;
  for (int64_t channel = 0; channel < count; ++channel) {
    position[axis] = channel;
    Vectorizer vectorizer(b, pointers, epilogue, position, lanes);
    Value next = computeEpilogue(vectorizer);
    joined = !joined ? next
                     : b.op<vector::ShuffleOp>(
                           joined, next,
                           llvm::to_vector(llvm::seq((channel + 1) * lanes)));
  }
  auto picks = llvm::map_to_vector(llvm::seq(count * lanes), [&](int64_t i) {
    return i % count * lanes + i / count;
  });
  b.store(b.op<vector::ShuffleOp>(joined, joined, picks), output, offset);
}

void Kernel::prefetchResults(const Index &offset, int64_t count) {
  auto prefetch = [&](Value base, Value tensor) {
    Type element = elementTypeOf(tensor);
    for (int64_t i = 0; i < count;
         i += kCacheLineBytes / getElementBytes(element))
      b.prefetch(base, element, offset + i);
  };
  Value result = (epilogue ? epilogue : root)->getResult(0);
  prefetch(output, result);
  if (!epilogue)
    return;
  for (Value input : epilogue.getInputs())
    if (pointers.contains(input) && dimsOf(input) == dimsOf(result))
      prefetch(pointers.at(input), input);
}

Type Kernel::getResultElement() {
  return elementTypeOf((epilogue ? epilogue : root)->getResult(0));
}

Value Kernel::allocate(int64_t bytes) {
  if (!workspace) {
    std::tie(workspace, isFirstCall) = openWorkspace();
    workspaceBytes = kCacheLineBytes;
  }
  int64_t end = workspaceBytes + llvm::alignTo(bytes, kCacheLineBytes);
  return b.address(workspace, b.getI8Type(),
                   std::exchange(workspaceBytes, end));
}

Value Kernel::makeTags(int64_t count) {
  Value tags = allocate(count * sizeof(int64_t));
  b.when(isFirstCall, [&] {
    b.loop(0, count, [&](const Index &i) {
      b.store(b.op<arith::ConstantIntOp>(-1, 64), tags, i);
    });
  });
  return tags;
}

void Kernel::refill(Value tag, const Index &number, function_ref<void()> fill) {
  Value wanted =
      b.op<arith::IndexCastOp>(b.getI64Type(), b.materialize(number));
  b.when(b.op<arith::CmpIOp>(arith::CmpIPredicate::ne, wanted,
                             b.load(b.getI64Type(), tag, 0)),
         [&] {
           b.store(wanted, tag, 0);
           fill();
         });
}

double Kernel::estimateEpilogueCycles() {
  return epilogue ? estimateCycles(epilogue, b.isa) : 0;
}

double nn::cpu::estimateCycles(linalg::GenericOp generic, const Isa &isa) {
  double perVector = generic->getNumOperands();
  for (Operation &op : *generic.getBody())
    perVector += llvm::isa<math::MathDialect>(op.getDialect()) ? 8 : 0.5;
  return perVector * estimateSize(getLoopSizes(generic).product()) / isa.lanes;
}
