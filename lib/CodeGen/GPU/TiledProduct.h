#ifndef NN_LIB_CODEGEN_GPU_TILEDPRODUCT_H
#define NN_LIB_CODEGEN_GPU_TILEDPRODUCT_H

#include "GpuKernel.h"

namespace nn {

/// Matrix products, one for each position of `batch`, of pixels by depth and
/// depth by channels. A subclass says where the factors lie.
class TiledProduct {
public:
  using Value = mlir::Value;
  using Values = GpuKernel::Values;

  virtual ~TiledProduct() = default;
  /// Gives the number of groups.
  Dim emit();

protected:
  TiledProduct(GpuKernel &b, mlir::Type element) : b(b), element(element) {}

  /// `count` neighbours along the depth.
  virtual Values loadInputs(Value isInside, Int pixel, Int k,
                            int64_t count) = 0;
  /// Of `count` neighbouring channels. They are zeros unless `isInside`.
  virtual Values loadWeights(Value isInside, Int k, Int channel,
                             int64_t count) = 0;
  virtual void finish(Int pixel, Int channel, Value sum) = 0;

  GpuKernel &b;
  /// Of the sums, and of the factors once they are loaded.
  mlir::Type element;
  Dims batch;
  Dim pixels, channels, depth;
  /// The largest `count` that each load takes: 1 or `kGpuVector`.
  int64_t inputRun = 1, weightRun = 1;
  /// Whether a factor is a word of four bytes, and the depth counts those.
  bool hasWords = false;
  /// With words, it is added to each weight.
  int32_t weightOffset = 0;
  /// Whether both factors may be rounded to float16.
  bool mayRound = false;
  /// The group's position in the batch.
  GpuKernel::Position place;

private:
  struct Tile {
    int64_t pixels, channels;
    /// The pixels for which a thread has sums.
    int64_t height;
    int64_t slices;
    /// How much of the depth is in shared memory at once.
    int64_t depth;
  };
  /// How a group's threads fetch a matrix: each takes `run` neighbours in each
  /// of `count` rows, which are `step` apart.
  struct Share {
    Int row, column;
    int64_t run, count, step;
  };

  /// Where the factors lie in shared memory, as distances in elements.
  struct Layout {
    Value memory;
    int64_t inputPixel, inputDepth, weightsStart, weightDepth;
  };
  class MatrixTiles;

  Tile makeTile(int64_t tilePixels, int64_t tileChannels) const;
  Dims getGrid(const Tile &shape) const;
  Tile chooseTile() const;
  Share shareOut(int64_t rows, int64_t columns, int64_t run);
  Values fetch(Int firstDepth);
  void publish(mlir::ValueRange fetched, const Layout &layout);
  /// Brings each `tile.depth` of the factors to shared memory, where `addPass`
  /// adds their products to the sums.
  Values sumPasses(const Layout &layout, Values sums,
                   llvm::function_ref<Values(mlir::ValueRange)> addPass);
  /// With the first of `sides` that the device has, or else in registers.
  void emitInMatrices(llvm::ArrayRef<int64_t> sides);
  void emitInRegisters();
  Values multiply(mlir::ValueRange initial);
  void finishTile(mlir::ValueRange sums);
  /// One of the tile's results, whose parts lie `distance` apart in `memory`.
  void finishSlices(Int row, Int column, Value memory, Int offset,
                    int64_t slices, int64_t distance);
  int64_t getInputStride() const;
  int64_t getWeightsStart() const { return tile.depth * getInputStride(); }

  Tile tile{};
  Share inputs{}, weights{};
  Int firstPixel{}, firstChannel{};
  /// The thread's slice, and its sums' first pixel and channel in the tile.
  Int slice{}, ownPixel{}, ownChannel{};
  Value shared;
};

} // namespace nn

#endif // NN_LIB_CODEGEN_GPU_TILEDPRODUCT_H
