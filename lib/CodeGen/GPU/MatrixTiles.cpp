// A tile on a GPU's matrix units. Its factors are float16 in shared memory, and
// each subgroup keeps the float32 sums of up to four small matrices. In a tile
// with fewer matrices than subgroups, slices of those share out the depth.

#include "TiledProduct.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace nn;

class TiledProduct::MatrixTiles {
public:
  MatrixTiles(TiledProduct &product, int64_t side)
      : product(product), b(product.b), tile(product.tile), side(side),
        subgroups(b.target.threads / (side * side / 8)) {
    int64_t matrices = tile.pixels * tile.channels / (side * side);
    slices = std::max<int64_t>(subgroups / matrices, 1);
    height = matrices > subgroups ? 2 : 1;
    width = matrices * slices / subgroups / height;
  }

  void emit() {
    // Rows begin at multiples of 16 bytes, and in different banks.
    constexpr int64_t gap = 8;
    llvm::SaveAndRestore depth(tile.depth, std::max<int64_t>(tile.depth, 32));
    layout = {{},
              tile.depth + gap,
              1,
              tile.pixels * (tile.depth + gap),
              tile.channels + gap};
    layout.memory = b.share(
        b.getF16Type(), layout.weightsStart + tile.depth * layout.weightDepth);
    subgroup = {&b, b.op<arith::IndexCastUIOp>(
                        b.getI32Type(),
                        b.op<gpu::SubgroupIdOp>(/*upper_bound=*/nullptr))};
    Value zeros = b.op<gpu::SubgroupMmaConstantMatrixOp>(
        getType(b.getF32Type(), "COp"), b.real(0));
    finish(product.sumPasses(layout, Values(height * width, zeros),
                             [&](ValueRange sums) { return multiply(sums); }));
  }

private:
  struct Corner {
    Int slice, pixel, channel;
  };

  Type getType(Type element, StringRef use) const {
    return gpu::MMAMatrixType::get({side, side}, element, use);
  }

  /// Where a subgroup's first matrix lies in the tile.
  Corner locate(Int owner) {
    GpuKernel::Position at =
        b.split(owner, {slices, tile.pixels / (height * side),
                        tile.channels / (width * side)});
    return {at[0], at[1] * (height * side), at[2] * (width * side)};
  }

  Value load(StringRef use, Int offset, int64_t stride) {
    return b.op<gpu::SubgroupMmaLoadMatrixOp>(
        getType(b.getF16Type(), use), layout.memory, b.toIndex(offset),
        b.getIndexAttr(stride), /*transpose=*/nullptr);
  }

  Values multiply(ValueRange initial) {
    Corner own = locate(subgroup);
    return b.loop(tile.depth / side / slices, initial, [&](Int i, Values sums) {
      Int k = (i * slices + own.slice) * side;
      Values rights;
      for (int64_t column = 0; column < width; ++column)
        rights.push_back(load("BOp",
                              k * layout.weightDepth + own.channel +
                                  (layout.weightsStart + column * side),
                              layout.weightDepth));
      Value left;
      for (auto [index, sum] : llvm::enumerate(sums)) {
        if (index % width == 0)
          left = load(
              "AOp", (own.pixel + index / width * side) * layout.inputPixel + k,
              layout.inputPixel);
        sum = b.op<gpu::SubgroupMmaComputeOp>(left, rights[index % width], sum,
                                              nullptr, nullptr);
      }
      return sums;
    });
  }

  // Only shared memory can tell which thread has which sum. It takes a matrix
  // of each subgroup at a time.
  void finish(ValueRange sums) {
    int64_t area = subgroups / slices * side * side;
    Value results = b.share(b.getF32Type(), slices * area);
    b.repeat(std::ssize(sums), [&](Int round) {
      for (auto [index, sum] : llvm::enumerate(sums))
        b.when(round + -int64_t(index) < 1, [&, sum = sum] {
          gpu::SubgroupMmaStoreMatrixOp::create(
              b, sum, results, b.toIndex(subgroup * (side * side)),
              b.getIndexAttr(side), /*transpose=*/nullptr);
        });
      b.barrier();
      b.repeat(area / b.target.threads, [&](Int i) {
        Int offset = i * b.target.threads + b.thread;
        Corner corner = locate(offset / (side * side));
        product.finishSlices(
            corner.pixel + round / width * side + offset / side % side,
            corner.channel + round % width * side + offset % side, results,
            offset, slices, area);
      });
      b.barrier();
    });
  }

  TiledProduct &product;
  GpuKernel &b;
  Tile &tile;
  int64_t side, subgroups, slices;
  /// A subgroup's matrices, along the pixels and along the channels.
  int64_t height, width;
  Layout layout{};
  Int subgroup{};
};

void TiledProduct::emitInMatrices(ArrayRef<int64_t> sides) {
  if (sides.empty())
    return emitInRegisters();
  b.when(
      b.op<nngpu::HasMatricesOp>(sides.front()),
      [&] { MatrixTiles(*this, sides.front()).emit(); },
      [&] { emitInMatrices(sides.drop_front()); });
}
