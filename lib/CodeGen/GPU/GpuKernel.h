// The vocabulary that GPU kernels are written in. Tensors are flat memrefs, and
// positions are 32-bit, since GPUs divide wider integers slowly.
#ifndef NN_LIB_CODEGEN_GPU_GPUKERNEL_H
#define NN_LIB_CODEGEN_GPU_GPUKERNEL_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "nn/CodeGen/GPU/Ops.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// An i32 whose operators emit code. Division and comparison are unsigned, so a
/// negative position is below no size.
struct Int {
  Int operator+(Int other) const;
  Int operator+(int64_t other) const;
  Int operator*(int64_t other) const;
  Int operator/(int64_t other) const;
  Int operator%(int64_t other) const;
  mlir::Value operator<(int64_t other) const;

  mlir::ImplicitLocOpBuilder *b;
  mlir::Value value;
};

/// Builds one `gpu.func`. Its arguments are `tensors`, and then the result.
class GpuKernel : public mlir::ImplicitLocOpBuilder,
                  public kernel::KernelParts {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;
  using Position = llvm::SmallVector<Int>;

  GpuKernel(mlir::gpu::GPUModuleOp module, llvm::StringRef name,
            kernel::KernelOp source, mlir::ValueRange tensors);

  template <typename Op, typename... Args>
  Value op(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }
  Int number(int64_t value);
  Value zero(mlir::Type type);
  Value both(Value a, Value b) {
    return createOrFold<mlir::arith::AndIOp>(a, b);
  }
  Position split(Int offset, llvm::ArrayRef<int64_t> shape);

  void when(Value condition, llvm::function_ref<void()> body);
  Values loop(int64_t count, mlir::ValueRange initial,
              llvm::function_ref<Values(Int, Values)> body);
  /// Gives each of `count` items a thread, and returns the number of groups.
  int64_t forEachItem(int64_t count, llvm::function_ref<void(Int)> body);

  /// Memory that a group's threads share.
  Value share(mlir::Type element, int64_t count);
  void barrier();
  Value getMemory(Value tensor) { return memories.at(tensor); }
  Value toIndex(Int offset);
  Value load(Value memory, Int offset);
  /// Zero unless `isInside`.
  Value loadIf(Value isInside, Value memory, Int offset);
  void store(Value value, Value memory, Int offset);
  /// A signed integer as `type`. Floats stay as they are.
  Value widen(Value value, mlir::Type type);
  /// Of scalars or of vectors.
  Value multiplyAdd(Value x, Value y, Value sum);

  /// The body of `generic` at one position. `known` has values for some of its
  /// arguments, and the others are loaded.
  Value evaluate(mlir::linalg::GenericOp generic, const Position &position,
                 mlir::IRMapping known);
  /// Stores an element of the root's result, through the epilogue.
  void finish(Int offset, Value rootValue);

  mlir::gpu::GPUFuncOp function;
  Value output;
  Int group, thread;

private:
  Value loadElement(Value tensor, Value index);
  Value loadChecked(Value tensor, mlir::ValueRange indices,
                    llvm::ArrayRef<int64_t> checked, Value otherwise);

  llvm::DenseMap<Value, Value> memories;
};

// Each gives the number of groups to launch.

/// `units` is how many groups the GPU runs side by side.
int64_t emitGpuConv(GpuKernel &b, kernel::ConvOp op, int64_t units);
int64_t emitGpuDepthwise(GpuKernel &b, kernel::DepthwiseOp op);
int64_t emitGpuReduction(GpuKernel &b, mlir::linalg::GenericOp op);
int64_t emitGpuElementwise(GpuKernel &b);
/// Copies one input to the start of the result, which the launch has moved to
/// that input's place.
int64_t emitGpuConcatPart(GpuKernel &b, ConcatOp op, mlir::Value input);

} // namespace nn

#endif // NN_LIB_CODEGEN_GPU_GPUKERNEL_H
