// The inputs of some neighbouring output pixels, each as one row of a matrix
// in the type that the multiplier takes. A strip stays in the caches, and makes
// any convolution a pointwise one, with no code for the image's edges.

#ifndef NN_CODEGEN_CPU_KERNELS_STRIP_H
#define NN_CODEGEN_CPU_KERNELS_STRIP_H

#include "Kernel.h"
#include "TileProduct.h"

#include "CodeGen/Kernel/Window.h"

namespace nn::cpu {

/// Makes a row an odd number of lines, so that rows use all of a cache's sets.
int64_t spreadOverSets(int64_t bytes);
/// Converts `count` inputs. `change`, if there is one, gets each piece.
void copyInputs(Emitter &b, const Address &source, Operand from,
                const Address &target, Operand to, int64_t count,
                llvm::function_ref<mlir::Value(mlir::Value)> change = nullptr);

class Strip {
public:
  /// If `copiedSteps` is not 0 it is a copy, whose rows have that many steps.
  Strip(Kernel &kernel, ConvOp op, TileProduct &product, int64_t capacity,
        int64_t copiedSteps = 0);

  /// Moves to the pixels from `first` to `end` of a group, unless it is there.
  void moveTo(const Index &first, const Index &end, const Index &group);

  /// Whether it has rows of its own. If not, they are the input's.
  bool isCopy() const { return rows != nullptr; }
  /// As `TileProduct::Operands` has it.
  Address locate(const Index &pixel);
  /// What the weights' offset adds to each sum of a pixel. Null if nothing.
  mlir::Value getCorrection(const Index &pixel);

  /// Of a row, with the zeros that end a copy.
  int64_t depth;
  int64_t pitch;

private:
  using Value = mlir::Value;

  Address locateRow(const Index &pixel);
  void gather(const Index &end);
  /// The columns from `begin` to `end` of the row whose first pixel is `start`.
  void gatherRow(const Index &number, const Index &y, const Index &start,
                 const Index &begin, const Index &end);
  Address startRow(const Index &pixel);
  Value getPadding(int64_t taps);
  Address locateTaps(const Position &place, const Index &row,
                     const Index &column, int64_t taps, bool checksColumn);
  void copyTaps(const Position &place, const Index &pixel);
  void copyRuns(const Position &place, const Index &pixel, int64_t firstTap,
                int64_t endTap);
  void copy(const Address &source, const Address &target, int64_t count);
  void sumRow(const Index &pixel);
  void pairRows(const Index &end);

  Kernel &kernel;
  Emitter &b;
  ConvOp op;
  TileProduct &product;
  Operand stored, staged;
  mlir::Type storedType, stagedType;
  WindowAxis down, across;
  Dims image;
  int64_t groups, channels;
  bool reorders;
  Value input, rows, corrections, tag;
  /// For squares: the rows two by two, with this many inputs of each.
  Value pairs;
  int64_t pairedDepth = 0;
  Index first, groupOffset;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_STRIP_H
