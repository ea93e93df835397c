#ifndef NN_CODEGEN_CPU_EMIT_REGIONFUNCTION_H
#define NN_CODEGEN_CPU_EMIT_REGIONFUNCTION_H

#include "CodeGen/CPU/Kernels/KernelLibrary.h"
#include "CodeGen/Common/Message.h"

#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/MapVector.h"

namespace nn::cpu {

/// The constants that a region's functions read, with their places in its
/// table.
using RegionConstants = llvm::MapVector<mlir::Attribute, int64_t>;

/// A function with the region ABI, while it is being emitted: its tensors, its
/// context, its symbols and its ways of failing. It is made of plain blocks,
/// since a failure returns from any depth.
class RegionFunction {
public:
  using Value = mlir::Value;

  /// What the code at one place can use without computing it again.
  struct Scope {
    SizeEvaluator sizes;
    llvm::DenseMap<Value, Value> addresses;
  };

  /// Starts the function, and gives the arguments' symbols their values: all,
  /// or those that are `needed`.
  RegionFunction(RegionOp region, const llvm::Twine &name,
                 KernelLibrary &library, RegionConstants &constants,
                 const Symbols *needed = nullptr);

  Value integer(int64_t value);
  /// Fails the run if it overflows.
  Value evaluate(Dim size);
  /// Room for `count` values of 8 bytes, for the whole call.
  Value makeVariable(int64_t count = 1);
  mlir::Block *makeBlock();
  void finish(nn_status status);
  void returnIfFailed(Value status);

  /// Goes on in a new block unless `condition` holds.
  void failIf(Value condition, nn_status status, const Message &message);
  void require(RequireOp op);
  void read(SizeOp op);

  Value getContext() { return function.getArgument(0); }
  Value call(size_t offset, mlir::Type result, mlir::ValueRange arguments) {
    return b.callContext(getContext(), offset, result, arguments);
  }
  /// The address of a field of an output's `nn_tensor`.
  Value getOutputField(int64_t output, size_t offset);
  void storeOutputShape(int64_t output, const Dims &shape);
  Value getScratch(int64_t offset);
  /// Memory after the region's own scratch. A function may ask once.
  Value addScratch(int64_t bytes);
  /// Gives `memory`, or fails the run if it is null.
  Value checkMemory(Value memory, mlir::Location loc);
  Value reserve(int64_t buffer, Value bytes, mlir::Location loc);
  Value getAddress(Value tensor);

  Emitter b;
  mlir::Type pointer;
  mlir::func::FuncOp function;
  Scope scope;
  /// Of what `addScratch` gave.
  int64_t scratchEnd = 0;

private:
  Value getField(Value tensors, int64_t index, size_t offset);
  Value loadPointer(Value base, int64_t bytes = 0);

  RegionOp region;
  RegionConstants &constants;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_EMIT_REGIONFUNCTION_H
