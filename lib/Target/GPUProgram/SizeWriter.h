#ifndef NN_TARGET_GPUPROGRAM_SIZEWRITER_H
#define NN_TARGET_GPUPROGRAM_SIZEWRITER_H

#include "nn/CodeGen/GPU/Ops.h"
#include "nn/Runtime/gpu_program.h"

namespace nn {

/// Writes a program's sizes as records for the driver, each once.
class SizeWriter {
public:
  explicit SizeWriter(nngpu::ProgramOp program);

  /// Gives the size's number.
  uint32_t add(Dim size);
  uint32_t addMaximum(const Dims &sizes);

  std::vector<nn_gpu_size> records;
  /// A symbol that was asked for, and that the program does not define.
  const Atom *unbound = nullptr;

private:
  uint32_t add(nn_gpu_size_kind kind, int64_t a, int64_t b = 0);
  uint32_t add(const Atom *atom);

  llvm::DenseMap<std::tuple<int, int64_t, int64_t>, uint32_t> numbers;
  llvm::DenseMap<const Atom *, uint32_t> atoms;
};

} // namespace nn

#endif // NN_TARGET_GPUPROGRAM_SIZEWRITER_H
