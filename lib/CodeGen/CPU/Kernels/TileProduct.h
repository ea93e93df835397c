// The inner loop of every product: some pixels by some vectors of channels,
// with the sums in registers, for any `Multiplier` of vectors.

#ifndef NN_CODEGEN_CPU_KERNELS_TILEPRODUCT_H
#define NN_CODEGEN_CPU_KERNELS_TILEPRODUCT_H

#include "Operands.h"

namespace nn::cpu {

/// For each vector of channels, for each pixel.
using Sums = Emitter::Values;

struct Address {
  Address operator+(const Index &distance) const {
    return {base, offset + distance};
  }

  mlir::Value base;
  /// In elements.
  Index offset;
};

inline constexpr int64_t kMaxTilePixels = 12;

class TileProduct {
public:
  struct Operands {
    /// Each pixel's first input, as the multiplier takes it. A pixel without a
    /// base is left out. In squares, each even pixel stands for two, whose
    /// inputs alternate an instruction's depth at a time.
    llvm::SmallVector<Address> pixels;
    /// Each vector's first weights.
    llvm::SmallVector<Address> vectors;
    Dim depth = 0;
    /// From one step of a vector's weights to the next.
    Dim weightStride;
    /// From one of a pixel's inputs to the next. Unless it is 1, the pixels lie
    /// side by side.
    Dim inputStride = 1;
    /// Called once in each pass of the loop, with the steps done so far.
    llvm::function_ref<void(const Index &)> onPass = nullptr;
    /// A float32 sum is then made of blocks, so that it does not drift.
    bool isLong = false;
    /// A multiplier with a `widening` must then take one of each pair at a
    /// time.
    bool hasLargePairs = false;
  };

  /// The weights are `packed`, with `step` of them together for each channel.
  TileProduct(Emitter &b, const Multiplier &multiplier, Operand packed,
              int64_t step);

  /// Whether the inputs of each step must lie in the order 0, 2, 1, 3.
  bool reordersInputs() const { return multiplier.depth > 1 && passes > 1; }
  /// Puts them in that order.
  mlir::Value reorder(mlir::Value inputs);
  /// One instruction's share of a step's weights: every `passes`th, from number
  /// `pass` on.
  mlir::Value loadWeights(const Address &step, int64_t pass);
  /// For squares: one half of a vector's channels, from `count` steps of the
  /// packing.
  mlir::Value loadSquare(const Address &first, Dim stride, int64_t count,
                         int64_t half);
  bool makesSquares() const {
    return multiplier.form == Multiplier::Form::Squares;
  }
  /// A tile's pixels start at a multiple of this.
  int64_t getPixelUnit() const { return makesSquares() ? 2 : 1; }
  /// Of one instruction for each of a tile's sums.
  double estimateCycles(double pixels, double vectors) const;
  bool takesWeightsAsPacked() const {
    return packed == multiplier.weight && !makesSquares() &&
           !multiplier.movesSigns;
  }
  /// For a multiplier that moves signs: the weights' magnitudes, and the bits
  /// to flip in their inputs. Unpacked weights are these two in turn, as `U8`.
  std::pair<mlir::Value, mlir::Value> splitSigns(mlir::Value weights);
  /// How many pixels of `vectors` vectors fit in the registers.
  int64_t getMaxPixels(int64_t vectors) const;
  int64_t getMaxVectors() const;

  Sums multiply(const Operands &operands, Sums sums);
  /// For a number of whole steps that only the loop can tell, not for `depth`.
  Sums multiplySteps(const Operands &operands, const Index &steps,
                     const Sums &initial, int64_t unrolled = 1);
  /// For a multiplier with a `widening`, and the vectors of one panel. `order`
  /// is that panel's row of an `nnkernel.conv`'s, and has that many `steps`.
  Sums multiplyInChains(const Operands &operands, const Address &order,
                        int64_t steps, int64_t length, Sums sums);
  /// One instruction's work. `isCrowded` says that sums fill most registers.
  void multiplyAdd(mlir::Value &sum, mlir::Value x, mlir::Value weight,
                   bool isCrowded);

  /// A multiplier with a `widening` in two halves, for products so small that
  /// several steps fit in 16 bits. `pairs` starts as null.
  void addPairs(mlir::Value &pairs, mlir::Value x, mlir::Value weight,
                bool isCrowded);
  mlir::Value widenPairs(mlir::Value pairs);

  const Multiplier &multiplier;
  mlir::VectorType sumType;
  /// How many instructions a step takes.
  int64_t passes;

private:
  using Value = mlir::Value;
  using Steps = llvm::function_ref<Sums(const Index &, Dim, Sums)>;

  Sums addInBlocks(Dim steps, Sums totals, Steps addSteps);
  Sums addPasses(const Operands &operands, const Index &first,
                 const Index &count, int64_t unrolled, Sums sums);
  void addProducts(const Operands &operands, const Index &k, int64_t count,
                   Sums &sums);
  void addStep(const Operands &operands, const Index &k, int64_t count,
               Sums &sums);
  llvm::SmallVector<Emitter::Values> loadLanes(const Operands &operands,
                                               const Index &k, int64_t first,
                                               int64_t count);
  Sums swapHalves(const Sums &sums, int64_t from, int64_t to);
  Value loadInputs(const Address &first, int64_t count);
  Value loadStep(const Address &first);
  Value call(llvm::StringRef intrinsic, mlir::Type result,
             mlir::ValueRange operands);
  Value callOnEachLane(llvm::StringRef intrinsic, mlir::ValueRange vectors);
  void addWithSigns(Value &sum, Value x, Value weights, const Address &step,
                    bool isCrowded);
  void addInHalves(Value &sum, Value x, Value weights, bool isCrowded);
  void addChain(const Operands &operands, llvm::ArrayRef<Index> steps,
                Sums &sums);
  void addByLane(const Operands &operands, const Index &k, int64_t count,
                 Sums &sums);
  Value pin(Value sum, mlir::ValueRange rivals);

  Emitter &b;
  Operand packed;
  int64_t lanes, step;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_TILEPRODUCT_H
