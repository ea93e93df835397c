// The vocabulary that GPU kernels are written in. Tensors are flat memrefs, and
// positions are 32-bit, since GPUs divide wider integers slowly.
#ifndef NN_LIB_CODEGEN_GPU_GPUKERNEL_H
#define NN_LIB_CODEGEN_GPU_GPUKERNEL_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "nn/CodeGen/GPU/GpuBackend.h"
#include "nn/CodeGen/GPU/Ops.h"
#include "nn/CodeGen/Kernel/Ops.h"

namespace nn {

class GpuKernel;

/// With its table of sizes, a kernel has no more buffers than this. Vulkan
/// devices mostly allow 16 or more, and OpenCL ones always do.
inline constexpr size_t kMaxGpuBuffers = 16;
/// How many neighbours one load or store can take.
inline constexpr int64_t kGpuVector = 4;

/// An i32 whose operators emit code. Division and comparison are unsigned, so a
/// negative position is below no size. A divisor of 0 counts as 1.
struct Int {
  Int operator+(Int other) const;
  Int operator-(Int other) const;
  Int operator*(Int other) const;
  mlir::Value operator<(Int other) const;
  Int operator+(Dim other) const;
  Int operator*(Dim other) const;
  Int operator/(Dim other) const;
  Int operator%(Dim other) const;
  mlir::Value operator<(Dim other) const;

  GpuKernel *b;
  mlir::Value value;
};

/// True only if that can be proved.
bool isMultiple(Dim size, int64_t factor);

/// Builds one `gpu.func`. Its arguments are `tensors`, which are values of the
/// region, and then its `sizes` if it has any.
class GpuKernel : public mlir::ImplicitLocOpBuilder,
                  public kernel::KernelParts {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;
  using Position = llvm::SmallVector<Int>;

  /// `alignments` has one for each tensor, in bytes.
  GpuKernel(mlir::gpu::GPUModuleOp module, mlir::Location loc,
            const GpuTarget &target, mlir::ValueRange tensors,
            llvm::ArrayRef<int64_t> alignments);
  /// Makes `source` the kernel whose tensors, root and epilogue are meant.
  void enter(kernel::KernelOp source);

  template <typename Op, typename... Args>
  Value op(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }
  Int number(Dim value);
  Value real(float value);
  Value zero(mlir::Type type);
  Value both(Value a, Value b) {
    return createOrFold<mlir::arith::AndIOp>(a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return createOrFold<mlir::arith::SelectOp>(condition, a, b);
  }
  /// Registers cannot be indexed.
  Value pick(mlir::ValueRange values, Int index);
  Position split(Int offset, const Dims &shape);

  void when(Value condition, llvm::function_ref<void()> body,
            llvm::function_ref<void()> otherwise = {});
  using LoopBody = llvm::function_ref<Values(Int, Values)>;
  Values loop(Int count, mlir::ValueRange initial, LoopBody body);
  Values loop(Dim count, mlir::ValueRange initial, LoopBody body) {
    return count == 1 ? body(number(0), initial)
                      : loop(number(count), initial, body);
  }
  void repeat(Dim count, llvm::function_ref<void(Int)> body);
  /// Gives each of `count` items a thread, and returns the number of groups.
  Dim forEachItem(Dim count, llvm::function_ref<void(Int)> body);

  /// Memory that a group's threads share.
  Value share(mlir::Type element, int64_t count);
  void barrier();
  /// Gives each of `count` threads, `stride` apart, the combination of their
  /// values by ops like `combiner`. All of the group must take part.
  Value combineAcross(Value value, mlir::Operation *combiner, int64_t count,
                      int64_t stride);

  Value getMemory(Value tensor) { return memories.at(tensor); }
  Value toIndex(Int offset);
  Value load(Value memory, Int offset);
  /// Zero unless `isInside`.
  Value loadIf(Value isInside, Value memory, Int offset);
  /// `offset` is a multiple of `kGpuVector`, and the memory is aligned for it.
  Value loadVector(Value memory, Int offset);
  /// `count` neighbours, from a multiple of `count`. Zeros unless `isInside`.
  Values loadRun(Value isInside, Value memory, Int offset, int64_t count);
  /// The same for four bytes, as one word.
  Value loadWord(Value isInside, Value memory, Int offset);
  /// Four bytes as one word.
  Value pack(mlir::ValueRange bytes);
  void store(Value value, Value memory, Int offset);

  /// A float or a signed integer as `type`.
  Value widen(Value value, mlir::Type type);
  // Of scalars or of vectors.
  Value add(Value x, Value y);
  Value multiplyAdd(Value x, Value y, Value sum);
  Value dot(Value x, Value y) { return op<nngpu::DotOp>(x, y); }

  /// The body of `generic` at one position. `known` has values for some of its
  /// arguments, and the others are loaded.
  Value evaluate(mlir::linalg::GenericOp generic, const Position &position,
                 mlir::IRMapping known);
  /// A copy of a scalar op, on the operands that `known` gives.
  Value copy(mlir::Operation &scalar, mlir::IRMapping &known);
  /// An element of the root's result, through the epilogue.
  Value applyEpilogue(Int offset, Value rootValue);
  void finish(Int offset, Value rootValue) {
    store(applyEpilogue(offset, rootValue), output, offset);
  }
  /// From now on, every read of the current result gives `value`.
  void holdResult(Value value) { held[output] = value; }

  const GpuTarget &target;
  mlir::gpu::GPUFuncOp function;
  Dims sizes;
  Value output;
  Int group, thread;

private:
  bool takesVectors(Value memory) const;
  Value loadElement(Value tensor, Value index);
  Value loadChecked(Value tensor, mlir::ValueRange indices,
                    llvm::ArrayRef<int64_t> checked, Value otherwise);
  Value getIndex(Dim size);

  llvm::DenseMap<Value, Value> memories, held;
  llvm::DenseMap<Value, int64_t> alignments;
  Value table;
  Values loadedSizes;
  llvm::DenseMap<mlir::Type, Value> exchanges;
};

// Each gives the number of groups to launch.

Dim emitGpuConv(GpuKernel &b, kernel::ConvOp op);
Dim emitGpuDepthwise(GpuKernel &b, kernel::DepthwiseOp op);
/// In tiles, which suit many rows.
Dim emitGpuBlockTiles(GpuKernel &b, kernel::BlockProductOp op);
/// A row at a time.
Dim emitGpuBlockRows(GpuKernel &b, kernel::BlockProductOp op);
Dim emitGpuAttention(GpuKernel &b, kernel::FlashAttentionOp op);
Dim emitGpuReduction(GpuKernel &b, mlir::linalg::GenericOp op);
/// The kernels that `nn-gpu-form-rows` has joined.
Dim emitGpuRows(GpuKernel &b, llvm::ArrayRef<kernel::KernelOp> chain);
Dim emitGpuElementwise(GpuKernel &b);
/// One that only stores sizes.
Dim emitGpuProcedure(GpuKernel &b, ProcedureOp op);
/// Copies one input to the start of the result, which the launch has moved to
/// that input's place.
Dim emitGpuConcatPart(GpuKernel &b, ConcatOp op, mlir::Value input);

} // namespace nn

#endif // NN_LIB_CODEGEN_GPU_GPUKERNEL_H
