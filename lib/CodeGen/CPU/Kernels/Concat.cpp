#include "Kernel.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

// An item is one position on the axes before the joined one. There, each input
// is a contiguous run of bytes.
Work nn::cpu::emitConcat(Kernel &kernel, ConcatOp op) {
  Emitter &b = kernel.b;
  Dim rows = dimsOf(op).takeFront(op.getAxis()).product(), copiedBytes = 0;
  auto getRowBytes = [&](Value tensor) {
    return dimsOf(tensor).dropFront(op.getAxis()).product() *
           getElementBytes(elementTypeOf(tensor));
  };
  kernel.forEachItem({rows}, [&](const Position &row) {
    Value target =
        b.address(kernel.output, b.getI8Type(), row[0] * getRowBytes(op));
    for (auto [index, input] : llvm::enumerate(op.getInputs())) {
      Dim bytes = getRowBytes(input);
      if (bytes != 0 && !isMadeInPlace(op, index)) {
        Value from =
            b.address(kernel.pointers.at(input), b.getI8Type(), row[0] * bytes);
        b.copy(from, target, bytes);
        copiedBytes += bytes * rows;
      }
      target = b.address(target, b.getI8Type(), bytes);
    }
  });
  return {copiedBytes == 0 ? 0 : rows, estimateSize(copiedBytes) / 16.0,
          "concat"};
}
