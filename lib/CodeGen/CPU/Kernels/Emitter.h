// The vocabulary that kernels are written in: indices, loops and memory.
#ifndef NN_CODEGEN_CPU_KERNELS_EMITTER_H
#define NN_CODEGEN_CPU_KERNELS_EMITTER_H

#include "SizeEvaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "nn/CodeGen/CPU/AbiLayout.h"
#include "nn/CodeGen/CPU/Isa.h"
#include "nn/Dialect/IR/Tensors.h"

namespace nn::cpu {

/// A sum of multiples of run-time values, a constant, and a multiple of the
/// vector lane. Kept symbolic, it shows whether an access is contiguous, leaves
/// constants as displacements, and lets splitting an index into coordinates
/// cancel against joining them again. The multiples may be dynamic sizes.
struct Index {
  Index(int64_t constant = 0) : constant(constant) {}
  Index(Dim constant) : constant(constant) {}
  Index(mlir::Value value) : terms{{value, 1}} {}
  static Index lane();

  bool isConstant() const {
    return terms.empty() && perLane == 0 && constant.isStatic();
  }
  /// The index in lane `lane`.
  Index at(int64_t lane) const;

  friend Index operator+(Index a, const Index &b);
  friend Index operator*(Index a, Dim factor);
  friend Index operator-(const Index &a, const Index &b) { return a + b * -1; }

  llvm::SmallVector<std::pair<mlir::Value, Dim>, 4> terms;
  Dim constant;
  Dim perLane;
};

using Position = llvm::SmallVector<Index, 4>;

/// The row-major offset of `position`.
Index linearize(llvm::ArrayRef<Index> position, const Dims &shape);

/// The constant data of a module's functions, each piece once.
struct Globals {
  mlir::ModuleOp module;
  llvm::StringMap<mlir::Operation *> byContents = {};
};

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;

  Emitter(mlir::Location loc, const Isa &isa, Globals &globals)
      : ImplicitLocOpBuilder(loc, loc.getContext()), isa(isa),
        globals(globals) {}

  template <typename Op, typename... Args>
  Value op(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }

  /// Dynamic sizes are computed there, once, from the symbols in `sizes`.
  void computeSizesBefore(mlir::Operation *op) { prologueEnd = op; }
  /// An `index` value, for lane 0.
  Value materialize(const Index &index);
  /// A vector of `index` values.
  Value materialize(const Index &index, int64_t lanes);
  /// Of an index that is not negative.
  Index divide(const Index &index, Dim divisor);
  Index clamp(const Index &index, int64_t low, int64_t high);
  Index min(const Index &a, const Index &b);
  Index max(const Index &a, const Index &b);
  /// As unsigned numbers, so a negative index is less than no size.
  Value isLess(const Index &a, const Index &b);
  Position delinearize(Index offset, const Dims &shape);

  void when(Value condition, llvm::function_ref<void()> body,
            llvm::function_ref<void()> otherwise = nullptr);
  Value choose(Value condition, mlir::Type type,
               llvm::function_ref<Value()> body,
               llvm::function_ref<Value()> otherwise);

  /// A loop that carries values. One that runs at most once leaves no loop.
  Values loop(const Index &begin, const Index &end, mlir::ValueRange initial,
              llvm::function_ref<Values(const Index &, Values)> body);
  void loop(const Index &begin, const Index &end,
            llvm::function_ref<void(const Index &)> body);
  /// A loop from 0 to `count`, with `factor` copies of its body.
  Values unrolledLoop(Dim count, int64_t factor, Values carried,
                      llvm::function_ref<Values(const Index &, Values)> body);

  /// Calls `body` with the start and the size of each piece of [0, total). All
  /// but the last have size `piece`.
  void forEachPiece(int64_t total, int64_t piece,
                    llvm::function_ref<void(const Index &, int64_t)> body);
  /// The same for a dynamic range, whose end is cut into ever smaller pieces.
  void forEachPiece(Index begin, const Index &end, int64_t piece,
                    llvm::function_ref<void(const Index &, int64_t)> body);
  /// The same, for only the piece `which`. A dynamic `total` has no remainder.
  void withPiece(const Index &which, Dim total, int64_t piece,
                 llvm::function_ref<void(const Index &, int64_t)> body);

  mlir::Type getPointerType();
  /// Of lane 0. `offset` counts elements.
  Value address(Value base, mlir::Type element, const Index &offset);
  /// `type` is a scalar or a vector. A boolean is a byte in memory.
  Value load(mlir::Type type, Value base, const Index &offset);
  void store(Value value, Value base, const Index &offset);
  void copy(Value source, Value target, Dim bytes);

  /// Into L2. The address need not be valid.
  void prefetch(Value base, mlir::Type element, const Index &offset);

  /// The address of the field that lies at `offset` in this compiler's own `T`.
  template <typename T>
  Value getField(Value record, size_t offset) {
    return address(record, getI8Type(),
                   AbiLayout(isa.getPointerBits() / 8).getOffset<T>(offset));
  }
  /// Calls the function at this offset in an `nn_context`. `result` may be
  /// null.
  Value callContext(Value context, size_t offset, mlir::Type result,
                    mlir::ValueRange arguments);

  /// The address of constant bytes.
  Value getData(llvm::StringRef bytes);
  /// An entry of a constant table of float32 or integer `element`s.
  Value lookUp(mlir::Type element, llvm::ArrayRef<double> table,
               const Index &index);
  /// The same integer or x86 vector, of which LLVM then knows nothing.
  Value hide(Value value);
  Value zero(mlir::Type type);
  /// A scalar in each of `lanes` lanes. A vector is left as it is.
  Value splat(Value value, int64_t lanes);
  /// The first lanes of a vector, or all of them and then zeros.
  Value resize(Value vector, int64_t lanes);
  /// `value` in each lane of a vector like `other`.
  Value like(Value other, double value);
  /// The same bits, as a vector of `element`s.
  Value reinterpret(Value vector, mlir::Type element);
  /// Of integers. They stay as they are if they are that wide already.
  Value extend(Value vector, mlir::Type element, bool isUnsigned = false);
  /// `pick` gives each lane's place in the two vectors, laid end to end.
  Value shuffle(Value first, Value second, int64_t lanes,
                llvm::function_ref<int64_t(int64_t)> pick);
  /// Of a power of two of equal vectors.
  Value join(llvm::ArrayRef<Value> vectors);
  /// Of as many vectors as each has lanes.
  Values transpose(Values rows);
  /// It is fused where the target can. A null addend is zero.
  Value multiplyAdd(Value x, Value y, Value addend);

  const Isa &isa;
  Globals &globals;
  SizeEvaluator sizes;

private:
  Value materializeSize(Dim size);
  Value toAddressWidth(const Index &bytes);

  mlir::Operation *prologueEnd = nullptr;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_EMITTER_H
