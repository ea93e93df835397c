// The input and output transforms. A work item is one square, and the lanes run
// along its channels.

#include "CodeGen/Kernel/Winograd.h"
#include "Kernel.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Values = Emitter::Values;
using Transform = Values (*)(Emitter &, ArrayRef<double>, ArrayRef<Value>);

/// `sum + factor * x`, where a null sum is zero.
static Value addScaled(Emitter &b, Value sum, double factor, Value x) {
  if (factor == 1)
    return sum ? b.op<arith::AddFOp>(sum, x) : x;
  if (factor == -1 && sum)
    return b.op<arith::SubFOp>(sum, x);
  Value scale = b.op<arith::ConstantOp>(DenseElementsAttr::get(
      cast<VectorType>(x.getType()), static_cast<float>(factor)));
  return sum ? b.op<vector::FMAOp>(x, scale, sum)
             : b.op<arith::MulFOp>(x, scale);
}

/// Weighs every other value by the coefficients of the product of `y - p^2`,
/// over all `points` but `skipped`.
static Value applyRoots(Emitter &b, ArrayRef<double> points, double skipped,
                        ArrayRef<Value> values) {
  SmallVector<double> coefficients{1};
  for (double point : points) {
    if (point == skipped)
      continue;
    coefficients.insert(coefficients.begin(), 0);
    for (size_t i = 0; i + 1 < coefficients.size(); ++i)
      coefficients[i] -= point * point * coefficients[i + 1];
  }
  Value sum;
  for (size_t i = coefficients.size(); i-- > 0;)
    sum = addScaled(b, sum, coefficients[i], values[2 * i]);
  return sum;
}

static Values transformInput(Emitter &b, ArrayRef<double> points,
                             ArrayRef<Value> pixels) {
  Values values{applyRoots(b, points, 0, pixels)};
  for (double point : points) {
    Value even = applyRoots(b, points, point, pixels.drop_front(2));
    Value odd = applyRoots(b, points, point, pixels.drop_front());
    for (double sign : {1, -1})
      values.push_back(addScaled(b, even, sign * point, odd));
  }
  values.push_back(applyRoots(b, points, 0, pixels.drop_front()));
  return values;
}

static Values transformOutput(Emitter &b, ArrayRef<double> points,
                              ArrayRef<Value> values) {
  Values pixels(values.size() - 2);
  pixels.front() = values.front();
  pixels.back() = values.back();
  for (auto [pair, point] : llvm::enumerate(points)) {
    Value plus = values[2 * pair + 1], minus = values[2 * pair + 2];
    std::array parts{addScaled(b, plus, 1, minus),
                     addScaled(b, plus, -1, minus)};
    for (auto [power, pixel] : llvm::enumerate(pixels))
      pixel = addScaled(b, pixel, std::pow(point, power), parts[power % 2]);
  }
  return pixels;
}

/// Transforms each column that `load` gives, and then each row, which `use`
/// gets.
static void transformSquare(Emitter &b, int64_t tile, Transform transform,
                            function_ref<Value(int64_t, int64_t)> load,
                            function_ref<void(int64_t, ArrayRef<Value>)> use) {
  ArrayRef<double> points = getWinogradPoints(tile);
  SmallVector<Values> columns;
  for (int64_t x : llvm::seq(tile + 2))
    columns.push_back(transform(
        b, points, llvm::map_to_vector(llvm::seq(tile + 2), [&](int64_t y) {
          return load(y, x);
        })));
  for (int64_t y : llvm::seq(std::ssize(columns.front())))
    use(y, transform(b, points,
                     llvm::map_to_vector(columns, [&](const Values &column) {
                       return column[y];
                     })));
}

static Work describeWork(Kernel &kernel, Dim items, Value squares, int64_t tile,
                         StringRef name) {
  Dim elements = dimsOf(squares).product();
  return {items,
          3.0 * estimateSize(elements) / kernel.b.isa.lanes +
              kernel.estimateEpilogueCycles(),
          name.str(), elements * (tile == 2 ? 2 : 7)};
}

/// Calls `body` with each item's place in the strip, and in the grid.
template <typename Op>
static Dim
forEachSquare(Kernel &kernel, Op op,
              function_ref<void(const Index &, const Position &)> body) {
  return kernel.forEachItem({op.getStripSquares()}, [&](const Position &item) {
    body(item[0],
         kernel.b.delinearize(item[0] + kernel.stripStart, op.getGrid()));
  });
}

/// The address of a pixel's channels, or of as many zeros in the padding.
static Value locatePixel(Kernel &kernel, Value image, ArrayRef<int64_t> padding,
                         const Index &batch, Index y, Index x) {
  Emitter &b = kernel.b;
  Dims shape = dimsOf(image);
  y = y - padding[0];
  x = x - padding[2];
  Value zeros = b.getData(std::string(shape[3].getStatic() * sizeof(float), 0));
  Value hasRow = b.isLess(y, shape[1]);
  Value isInside = b.op<arith::AndIOp>(hasRow, b.isLess(x, shape[2]));
  return b.op<arith::SelectOp>(isInside,
                               b.address(kernel.pointers.at(image),
                                         b.getF32Type(),
                                         linearize({batch, y, x, 0}, shape)),
                               zeros);
}

Work nn::cpu::emitWinogradInput(Kernel &kernel, WinogradInputOp op) {
  Emitter &b = kernel.b;
  int64_t tile = op.getTile(), side = tile + 2,
          channels = shapeOf(op.getInput())[3];
  Dim items =
      forEachSquare(kernel, op, [&](const Index &square, const Position &at) {
        Values pixels;
        for (int64_t place : llvm::seq(side * side))
          pixels.push_back(locatePixel(kernel, op.getInput(), op.getPadding(),
                                       at[0], at[1] * tile + place / side,
                                       at[2] * tile + place % side));
        b.forEachPiece(
            channels, b.isa.lanes, [&](const Index &channel, int64_t lanes) {
              transformSquare(
                  b, tile, transformInput,
                  [&](int64_t y, int64_t x) {
                    return b.load(VectorType::get(lanes, b.getF32Type()),
                                  pixels[y * side + x], channel);
                  },
                  [&](int64_t y, ArrayRef<Value> row) {
                    for (auto [x, value] : llvm::enumerate(row))
                      kernel.finish(
                          {0, 0, square, channel + (y * side + x) * channels},
                          lanes, value);
                  });
            });
      });
  return describeWork(kernel, items, op, tile, "winograd input");
}

/// Some channels of one pixel, by the convolution's definition.
static Value convolvePlainly(Kernel &kernel, WinogradOutputOp op,
                             const Position &at, int64_t lanes) {
  Emitter &b = kernel.b;
  Dims filter = dimsOf(op.getFilter());
  auto type = VectorType::get(lanes, b.getF32Type());
  auto addTap = [&](const Index &tap, const Values &sums) {
    Position window = b.delinearize(tap, {3, 3});
    Value pixel = locatePixel(kernel, op.getImage(), op.getPadding(), at[0],
                              at[1] + window[0], at[2] + window[1]);
    return b.loop(
        0, filter[2], sums, [&](const Index &input, const Values &sum) {
          Value x = b.splat(b.load(b.getF32Type(), pixel, input), lanes);
          Value weights =
              b.load(type, kernel.pointers.at(op.getFilter()),
                     linearize({window[0], window[1], input, at[3]}, filter));
          return Values{
              b.op<arith::AddFOp>(sum[0], b.op<arith::MulFOp>(x, weights))};
        });
  };
  return b.loop(0, 9, b.zero(type), addTap).front();
}

/// Computes some channels of a square again, unless `probe` is finite.
static void repairSquare(Kernel &kernel, WinogradOutputOp op,
                         const Position &at, const Index &channel,
                         Value probe) {
  Emitter &b = kernel.b;
  Dims image = dimsOf(op);
  int64_t tile = op.getTile(),
          lanes = cast<VectorType>(probe.getType()).getNumElements();
  probe = b.op<arith::SubFOp>(probe, probe);
  Value isSpoilt = b.op<vector::ReductionOp>(
      vector::CombiningKind::OR,
      b.op<arith::CmpFOp>(arith::CmpFPredicate::UNO, probe, probe));
  auto forEachPixel = [&](int axis, function_ref<void(const Index &)> body) {
    b.loop(at[axis] * tile, b.min(at[axis] * tile + tile, image[axis]), body);
  };
  b.when(isSpoilt, [&] {
    forEachPixel(1, [&](const Index &y) {
      forEachPixel(2, [&](const Index &x) {
        Position pixel{at[0], y, x, channel + Index::lane()};
        kernel.finish(pixel, lanes, convolvePlainly(kernel, op, pixel, lanes));
      });
    });
  });
}

Work nn::cpu::emitWinogradOutput(Kernel &kernel, WinogradOutputOp op) {
  Emitter &b = kernel.b;
  Dims image = dimsOf(op);
  int64_t tile = op.getTile(), side = tile + 2, channels = image[3].getStatic();
  Dim items =
      forEachSquare(kernel, op, [&](const Index &square, const Position &at) {
        // The last square on an axis may reach past the image.
        auto ifInside = [&](int axis, int64_t pixel,
                            function_ref<void()> body) {
          if (isAlwaysAtMost(pixel, floorMod(image[axis] - 1, tile)) ||
              pixel == 0)
            return body();
          b.when(b.isLess(at[axis] * tile + pixel, image[axis]), body);
        };
        b.forEachPiece(
            channels, b.isa.lanes, [&](const Index &channel, int64_t lanes) {
              auto load = [&](int64_t y, int64_t x) {
                return b.load(VectorType::get(lanes, b.getF32Type()),
                              kernel.pointers.at(op.getInput()),
                              linearize({square, y, x, channel},
                                        {1, side, side, channels}));
              };
              auto storeRow = [&](int64_t y, ArrayRef<Value> row) {
                for (int64_t x : llvm::seq(tile))
                  ifInside(2, x, [&] {
                    kernel.finish({at[0], at[1] * tile + y, at[2] * tile + x,
                                   channel + Index::lane()},
                                  lanes, row[x]);
                  });
              };
              // Between them, the four corners read every product.
              Value corners;
              transformSquare(b, tile, transformOutput, load,
                              [&](int64_t y, ArrayRef<Value> row) {
                                if (y == 0 || y == tile - 1)
                                  corners = addScaled(
                                      b, corners, 1,
                                      addScaled(b, row.front(), 1, row.back()));
                                ifInside(1, y, [&] { storeRow(y, row); });
                              });
              if (op.getImage())
                repairSquare(kernel, op, at, channel, corners);
            });
      });
  return describeWork(kernel, items, op.getInput(), tile, "winograd output");
}
