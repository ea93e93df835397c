// The transforms as kernels of their own, for IR that release 0.1.0 stored.

#include "Squares.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Calls `body` with each square's number and first pixel, and some channels.
template <typename Op>
static Work
forEachVector(Kernel &kernel, Op op, int64_t channels,
              function_ref<void(Squares &, const Index &, const Position &,
                                const Index &, VectorType)>
                  body) {
  Emitter &b = kernel.b;
  Squares squares(kernel, {op.getTile(), {3, 3}}, op.getPixels());
  Dim items = kernel.forEachItem({squares.count()}, [&](const Position &item) {
    Position corner = squares.locate(item[0]);
    b.forEachPiece(channels, b.isa.lanes,
                   [&](const Index &channel, int64_t lanes) {
                     body(squares, item[0], corner, channel,
                          VectorType::get(lanes, b.getF32Type()));
                   });
  });
  Dim elements = items * squares.shape.countPlaces() * channels;
  return {items, 3.0 * estimateSize(elements) / b.isa.lanes,
          isa<WinogradInputOp>(op) ? "winograd input" : "winograd output",
          elements};
}

Work nn::cpu::emitWinogradInput(Kernel &kernel, WinogradInputOp op) {
  int64_t channels = shapeOf(op.getInput())[3], side = op.getTile() + 2;
  return forEachVector(
      kernel, op, channels,
      [&](Squares &squares, const Index &square, const Position &corner,
          const Index &channel, VectorType type) {
        squares.transformInput(
            [&](int64_t pixel) {
              Position at{corner[0],
                          corner[1] + pixel / side - op.getPadding()[0],
                          corner[2] + pixel % side - op.getPadding()[2]};
              return kernel.b.load(
                  type, squares.locateInput(op.getInput(), at, 0), channel);
            },
            [&](int64_t place, Value value) {
              kernel.finish({0, 0, square, channel + place * channels},
                            type.getNumElements(), value);
            });
      });
}

Work nn::cpu::emitWinogradOutput(Kernel &kernel, WinogradOutputOp op) {
  int64_t channels = shapeOf(op)[3];
  return forEachVector(
      kernel, op, channels,
      [&](Squares &squares, const Index &square, const Position &corner,
          const Index &channel, VectorType type) {
        // The scales are in the stored weights.
        squares.transformOutput(
            corner, SmallVector<double>(op.getTile() + 2, 1),
            [&](int64_t place) {
              return kernel.b.load(type, kernel.pointers.at(op.getInput()),
                                   square * dimsOf(op.getInput())[3] +
                                       place * channels + channel);
            },
            [&](Position at, Value value) {
              at.push_back(channel + Index::lane());
              kernel.finish(at, type.getNumElements(), value);
            });
      });
}
