// Transformed weights would be four times the size, and reading them would take
// longer than making them. So they are made as they are needed: some input
// channels, by one block of output channels, by two rows of places.

#ifndef NN_CODEGEN_CPU_KERNELS_FILTERTRANSFORM_H
#define NN_CODEGEN_CPU_KERNELS_FILTERTRANSFORM_H

#include "Squares.h"

namespace nn::cpu {

class FilterTransform {
public:
  /// `unpacker` reads the op's weights. A pass has about `maxSteps`
  /// instructions.
  FilterTransform(Kernel &kernel, ConvOp op, Square square,
                  TileProduct &unpacker, int64_t maxVectors, int64_t maxSteps);

  /// Moves to `depth` inputs from `firstInput` on, or those that are left.
  void moveTo(const Index &firstChannel, int64_t vectors,
              const Index &firstInput);
  /// Makes a group of `placesAtOnce` places.
  void transform(const Index &group);
  /// Gives the weights of a row of places, for one pass of the packed step `k`.
  using RowMaker =
      llvm::function_ref<Emitter::Values(const Index &k, int64_t pass)>;
  /// Like `transform`, but stores nothing: `body` gets each row's number, in
  /// the order of `getTurn`, and its maker. Only for one vector of a square
  /// float filter.
  void forEachRow(llvm::function_ref<void(const Index &, RowMaker)> body);
  /// When a place is made, counting over all groups.
  int64_t getTurn(int64_t place) const;

  /// In the op's own weights.
  Address locatePacked(const Index &channel, const Index &tap,
                       const Index &input);
  /// The first weights of one of those places, with `getStride` to the next.
  Address locate(const Index &place, const Index &vector, const Index &k = 0);
  int64_t getStride() const {
    return vectors * b.isa.lanes * unpacker.multiplier.depth;
  }
  /// The instructions that the inputs take.
  Index countSteps();
  /// A turn's share of the weights that come next.
  Index locateShare(const Index &turn);
  /// Fetches the part of it that falls to `count` steps from `k` on.
  void prefetch(const Index &share, const Index &k, int64_t count);

  int64_t placesAtOnce, depth;

private:
  using Value = mlir::Value;

  using Weight = llvm::function_ref<Value(int64_t row, int64_t column)>;

  void transformWith(
      llvm::function_ref<Emitter::Values(Weight, int64_t)> transformColumn);
  Value loadTap(const Index &tap, const Index &vector, const Index &k,
                int64_t pass);
  int64_t countRuns() const;
  Emitter::Values evaluate(llvm::ArrayRef<Value> terms);

  Emitter &b;
  ConvOp op;
  Square square;
  TileProduct &unpacker;
  mlir::Type element;
  int64_t inputs, step, vectors = 0;
  Value packed, transformed;
  Index firstChannel, firstInput, next;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_FILTERTRANSFORM_H
