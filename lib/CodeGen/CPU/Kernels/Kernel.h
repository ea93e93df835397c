// The generators of kernels, and what they share.
#ifndef NN_CODEGEN_CPU_KERNELS_KERNEL_H
#define NN_CODEGEN_CPU_KERNELS_KERNEL_H

#include "CodeGen/Common/Linalg/LoopSizes.h"
#include "Vectorizer.h"

#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/Dialect/IR/Ops.h"

namespace nn::cpu {

using namespace kernel;

inline constexpr int64_t kCacheLineBytes = 64;
/// That one core reads from beyond its own caches.
inline constexpr double kBytesPerCycle = 16;

/// How a kernel can be shared between threads.
struct Work {
  Dim items;
  /// A rough estimate for all items, on one core.
  double cycles;
  // For profiles.
  std::string name;
  Dim operations = 0;
  /// For each thread.
  int64_t workspaceBytes = 0;
  /// However small its dynamic sizes are: the time to read its weights.
  double leastCycles = 0;
};

/// The function that is being emitted for an `nnkernel.kernel`.
class Kernel : public KernelParts {
public:
  /// `pointers` has the inputs; the work items run from `begin` to `end`.
  Kernel(Emitter &b, KernelOp op, Pointers pointers, mlir::Value output,
         mlir::Value begin, mlir::Value end);

  /// Emits the loop over this call's items, which are the positions in `shape`.
  /// Returns their number.
  Dim forEachItem(const Dims &shape,
                  llvm::function_ref<void(const Position &)> body);

  /// Stores `lanes` results at `position`, after the epilogue if there is one.
  /// `rootValue` holds the root's results there, if there is a root.
  void finish(llvm::ArrayRef<Index> position, int64_t lanes,
              mlir::Value rootValue = {});
  /// The same, with `vector` in place of the epilogue's loads of `input`.
  void finish(llvm::ArrayRef<Index> position, int64_t lanes,
              mlir::OpOperand &input, mlir::Value vector);
  /// The same for the channels of a pixel, which lies `at` a place in `pixels`.
  void finishPixel(Position at, const Dims &pixels, const Index &channel,
                   int64_t lanes, mlir::Value rootValue);
  /// For a kernel that is only an epilogue: stores `lanes` pixels of `count`
  /// channels, which lie along the last axis that is not 1.
  void finishInterleaved(Position position, int64_t lanes, unsigned axis,
                         int64_t count);
  /// Prefetches `count` elements from `offset` on, of the result and of each
  /// operand that the epilogue reads in step with it.
  void prefetchResults(const Index &offset, int64_t count);
  double estimateEpilogueCycles();
  mlir::Type getResultElement();
  /// Memory that only this thread uses, until the launch ends.
  mlir::Value allocate(int64_t bytes);
  /// Gives places, of 8 bytes, for `refill` to note what the workspace holds.
  mlir::Value makeTags(int64_t count = 1);
  /// Emits `fill`, to run unless the tag is `number` already.
  void refill(mlir::Value tag, const Index &number,
              llvm::function_ref<void()> fill);

  Emitter &b;
  Pointers pointers;
  mlir::Value output;
  /// Its work items must be its rows.
  bool takesRows;
  /// Gives the thread's workspace, and whether this is its first call of the
  /// launch.
  std::function<std::pair<mlir::Value, mlir::Value>()> openWorkspace;
  int64_t workspaceBytes = 0;
  /// If it is set, an i1 that says to take the items last to first.
  mlir::Value isBackwards;

private:
  mlir::Value computeEpilogue(Vectorizer &vectorizer);
  void storeResult(llvm::ArrayRef<Index> position, mlir::Value result);

  mlir::Value begin, end, workspace, isFirstCall;
};

double estimateCycles(mlir::linalg::GenericOp generic, const Isa &isa);

Work emitConv(Kernel &kernel, ConvOp op);
Work emitMatrixConv(Kernel &kernel, ConvOp op);
/// Whether `emitWinograd` is faster than `emitConv`.
bool prefersWinograd(ConvOp op, const Isa &isa);
Work emitWinograd(Kernel &kernel, ConvOp op);
Work emitDepthwise(Kernel &kernel, DepthwiseOp op);
Work emitDepthwiseBytes(Kernel &kernel, DepthwiseOp op);
Work emitWinogradInput(Kernel &kernel, WinogradInputOp op);
Work emitWinogradOutput(Kernel &kernel, WinogradOutputOp op);
Work emitBlockProduct(Kernel &kernel, BlockProductOp op);
Work emitAttention(Kernel &kernel, FlashAttentionOp op);
Work emitConcat(Kernel &kernel, ConcatOp op);
Work emitProcedure(Kernel &kernel, ProcedureOp op);
Work emitReduction(Kernel &kernel, mlir::linalg::GenericOp op);
/// For a kernel that is only an epilogue.
Work emitElementwise(Kernel &kernel);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_KERNEL_H
