// The input of some output rows, with its padding, in the type that a matrix
// unit takes. Its rows lie end to end, so a tap is the same distance from every
// pixel, and no input is copied once for each tap. The price is a few places at
// the end of each row that are no pixel.

#ifndef NN_CODEGEN_CPU_KERNELS_PADDEDSTRIP_H
#define NN_CODEGEN_CPU_KERNELS_PADDEDSTRIP_H

#include "Kernel.h"
#include "MatrixProduct.h"

#include "CodeGen/Kernel/Window.h"

namespace nn::cpu {

class PaddedStrip {
public:
  /// Empty if the convolution does not suit one.
  static std::optional<PaddedStrip> plan(Kernel &kernel, ConvOp op,
                                         Operand staged);

  /// Makes room for about that many places, and gives their output rows.
  int64_t allocate(int64_t places);
  /// Moves to that many output rows, unless it is there.
  void moveTo(const Index &image, const Index &firstRow, const Index &count);
  MatrixProduct::Rows locate(const Index &place, const Index &pass);

  /// The places of an output row.
  int64_t width = 0;
  /// Of one pass.
  int64_t steps = 0;

private:
  PaddedStrip(Kernel &kernel, ConvOp op, Operand staged);
  Dim countBytes(int64_t rows) const;
  bool fits(int64_t rows) const;
  void copyRow(const Index &image, const Index &y, const Index &target);

  Kernel &kernel;
  Emitter &b;
  ConvOp op;
  Operand staged;
  WindowAxis down, across;
  /// With a stride, the rows are dealt out to planes, so that the next output
  /// row still reads the next row of each.
  int64_t planes, extraRows, capacity = 0;
  int64_t channels, size, pitch = 0;
  /// How many neighbouring taps are one run in memory.
  int64_t tapsInRun = 1;
  mlir::Value memory, tag;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_PADDEDSTRIP_H
