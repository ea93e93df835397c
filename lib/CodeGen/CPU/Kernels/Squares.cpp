#include "Squares.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Values = Emitter::Values;
using Transform = function_ref<Values(ArrayRef<Value>)>;
Value nn::cpu::addScaled(Emitter &b, Value sum, double factor, Value x) {
  bool isFloat = getElementTypeOrSelf(x).isFloat();
  if (factor == 1 && !sum)
    return x;
  if (factor == 1)
    return isFloat ? b.op<arith::AddFOp>(sum, x) : b.op<arith::AddIOp>(sum, x);
  if (factor == -1 && sum)
    return isFloat ? b.op<arith::SubFOp>(sum, x) : b.op<arith::SubIOp>(sum, x);
  return b.multiplyAdd(x, b.like(x, factor), sum);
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

static Values evaluate(Emitter &b, ArrayRef<double> points,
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

static Values interpolate(Emitter &b, Square square, ArrayRef<double> scales,
                          ArrayRef<Value> values) {
  Values pixels(square.tile);
  pixels.front() = addScaled(b, {}, scales.front(), values.front());
  pixels.back() = addScaled(b, {}, scales.back(), values.back());
  for (auto [pair, point] : llvm::enumerate(square.getPoints())) {
    Value plus = values[2 * pair + 1], minus = values[2 * pair + 2];
    std::array parts{addScaled(b, plus, 1, minus),
                     addScaled(b, plus, -1, minus)};
    // Opposite points have the same scale.
    for (auto [power, pixel] : llvm::enumerate(pixels))
      pixel = addScaled(b, pixel, scales[2 * pair + 1] * std::pow(point, power),
                        parts[power % 2]);
  }
  return pixels;
}

/// Transforms each column that `load` gives, and then each row, which `use`
/// gets.
static void transformSquare(Square square, Transform transform,
                            function_ref<Value(int64_t)> load,
                            function_ref<void(int64_t, ArrayRef<Value>)> use) {
  auto transformLine = [&](const Values &line) {
    return line.size() == 1 ? line : transform(line);
  };
  SmallVector<Values> columns;
  for (int64_t x : llvm::seq(square.getPlaces(1))) {
    Values column =
        llvm::map_to_vector(llvm::seq(square.getPlaces(0)), [&](int64_t y) {
          return load(y * square.getPlaces(1) + x);
        });
    columns.push_back(transformLine(column));
  }
  for (int64_t y : llvm::seq(std::ssize(columns.front())))
    use(y, transformLine(llvm::map_to_vector(
               columns, [&](const Values &column) { return column[y]; })));
}

Position Squares::locate(const Index &square) {
  Position at = b.delinearize(square, shape.getGrid(pixels));
  for (int axis : {0, 1}) {
    int64_t apart = shape.dilations[axis];
    at[1 + axis] = at[1 + axis] + b.divide(at[1 + axis], apart) *
                                      (apart * (shape.getPixels(axis) - 1));
  }
  return at;
}

Position Squares::move(const Position &at, const Index &rows,
                       const Index &columns) {
  return {at[0], at[1] + rows * shape.dilations[0],
          at[2] + columns * shape.dilations[1]};
}

Value Squares::locateInput(Value image, const Position &at, int32_t fill) {
  Dims sizes = dimsOf(image);
  Type element = elementTypeOf(image);
  Value padding =
      b.getData(std::string(sizes[3].getStatic() * getElementBytes(element),
                            static_cast<char>(fill)));
  Value hasRow = b.isLess(at[1], sizes[1]);
  Value isInside = b.op<arith::AndIOp>(hasRow, b.isLess(at[2], sizes[2]));
  Value pixel = b.address(kernel.pointers.at(image), element,
                          linearize({at[0], at[1], at[2], 0}, sizes));
  return b.op<arith::SelectOp>(isInside, pixel, padding);
}

void Squares::transformInput(function_ref<Value(int64_t)> load,
                             function_ref<void(int64_t, Value)> store) {
  transformSquare(
      shape,
      [&](ArrayRef<Value> row) { return evaluate(b, shape.getPoints(), row); },
      load,
      [&](int64_t y, ArrayRef<Value> row) {
        for (auto [x, value] : llvm::enumerate(row))
          store(y * row.size() + x, value);
      });
}

Value Squares::transformOutput(
    const Position &corner, ArrayRef<double> scales,
    function_ref<Value(int64_t)> load,
    function_ref<void(const Position &, Value)> store) {
  // The last square on an axis may reach past the image.
  auto ifInside = [&](int axis, int64_t pixel, function_ref<void()> body) {
    int64_t apart = shape.dilations[axis - 1];
    if (pixel == 0 || floorMod(pixels[axis], shape.tile * apart) == 0 ||
        (apart == 1 &&
         isAlwaysAtMost(pixel, floorMod(pixels[axis] - 1, shape.tile))))
      return body();
    b.when(b.isLess(corner[axis] + pixel * apart, pixels[axis]), body);
  };
  Value corners;
  transformSquare(
      shape,
      [&](ArrayRef<Value> row) { return interpolate(b, shape, scales, row); },
      load,
      [&](int64_t y, ArrayRef<Value> row) {
        if (y == 0 || y == shape.getPixels(0) - 1)
          corners = addScaled(b, corners, 1,
                              addScaled(b, row.front(), 1, row.back()));
        ifInside(1, y, [&] {
          for (int64_t x : llvm::seq(shape.getPixels(1)))
            ifInside(2, x, [&] { store(move(corner, y, x), row[x]); });
        });
      });
  return corners;
}

void Squares::forEachPixel(const Position &corner,
                           function_ref<void(const Position &)> body) {
  auto count = [&](int axis) {
    int64_t apart = shape.dilations[axis];
    return b.min(
        b.divide(Index(pixels[1 + axis] + apart - 1) - corner[1 + axis], apart),
        shape.getPixels(axis));
  };
  b.loop(0, count(0), [&](const Index &y) {
    b.loop(0, count(1), [&](const Index &x) { body(move(corner, y, x)); });
  });
}
