#include "Kernel.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

Kernel::Kernel(Emitter &b, KernelOp op, Pointers pointers, Value output,
               Value begin, Value end)
    : b(b), pointers(std::move(pointers)), output(output), begin(begin),
      end(end) {
  for (Operation &member : op.getOps()) {
    auto generic = dyn_cast<linalg::GenericOp>(member);
    if (generic && generic.getNumReductionLoops() == 0)
      epilogue = generic;
    else if (generic || isa<ConvOp, DepthwiseOp, ConcatOp, ProcedureOp>(member))
      root = &member;
  }
}

Dim Kernel::forEachItem(const Dims &shape,
                        function_ref<void(const Position &)> body) {
  b.loop(begin, end,
         [&](const Index &item) { body(b.delinearize(item, shape)); });
  return shape.product();
}

void Kernel::finish(ArrayRef<Index> position, int64_t lanes, Value rootValue) {
  Value result = rootValue ? b.resize(rootValue, lanes) : Value();
  if (epilogue) {
    Vectorizer vectorizer(b, pointers, epilogue, position, lanes);
    if (root)
      vectorizer.supply(root->getResult(0), result);
    result = vectorizer.getVector(epilogue.getBody()->back().getOperand(0));
  }
  Operation *last = epilogue ? epilogue : root;
  b.store(result, output, linearize(position, dimsOf(last->getResult(0))));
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
