#include "Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

// An item is one position on the axes before the joined one. There, each input
// is a contiguous run of bytes.
Work nn::cpu::emitConcat(Kernel &kernel, ConcatOp op) {
  Emitter &b = kernel.b;
  auto inPlace = op->getAttrOfType<DenseBoolArrayAttr>(kInPlaceAttr);
  Dim rows = dimsOf(op).takeFront(op.getAxis()).product(), copiedBytes = 0;
  auto getRowBytes = [&](Value tensor) {
    return dimsOf(tensor).dropFront(op.getAxis()).product() *
           getElementBytes(elementTypeOf(tensor));
  };
  kernel.forEachItem({rows}, [&](const Position &row) {
    Index target = row[0] * getRowBytes(op);
    for (auto [index, input] : llvm::enumerate(op.getInputs())) {
      Dim bytes = getRowBytes(input);
      if (bytes != 0 && !(inPlace && inPlace[index])) {
        Value from =
            b.address(kernel.pointers.at(input), b.getI8Type(), row[0] * bytes);
        Value to = b.address(kernel.output, b.getI8Type(), target);
        LLVM::MemcpyOp::create(
            b, to, from,
            b.op<arith::IndexCastOp>(b.getI64Type(), b.materialize(bytes)),
            /*isVolatile=*/false);
        copiedBytes += bytes * rows;
      }
      target = target + bytes;
    }
  });
  return {copiedBytes == 0 ? 0 : rows, estimateSize(copiedBytes) / 16.0,
          "concat"};
}
