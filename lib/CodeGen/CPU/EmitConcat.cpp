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
  int64_t rows = countElements(shapeOf(op).take_front(op.getAxis()));
  int64_t copiedBytes = 0;
  kernel.forEachItem(rows, [&](const Position &row) {
    Index target = row[0] * (getByteSize(op.getType()) / rows);
    for (auto [index, input] : llvm::enumerate(op.getInputs())) {
      int64_t bytes = getByteSize(input.getType()) / rows;
      if (bytes && !(inPlace && inPlace[index])) {
        Value from =
            b.address(kernel.pointers.at(input), b.getI8Type(), row[0] * bytes);
        Value to = b.address(kernel.output, b.getI8Type(), target);
        LLVM::MemcpyOp::create(b, to, from,
                               b.op<arith::ConstantIntOp>(bytes, 64),
                               /*isVolatile=*/false);
        copiedBytes += bytes * rows;
      }
      target = target + bytes;
    }
  });
  return {copiedBytes ? rows : 0, copiedBytes / 16.0};
}
