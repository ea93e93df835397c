#include "FilterTransform.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

FilterTransform::FilterTransform(Kernel &kernel, ConvOp op, Square square,
                                 TileProduct &unpacker, int64_t maxVectors,
                                 int64_t maxSteps)
    : placesAtOnce(square.getSide() * (square.isLine() ? 1 : 2)), b(kernel.b),
      op(op), square(square), unpacker(unpacker),
      element(getMemoryType(b, unpacker.multiplier.weight)),
      inputs(shapeOf(op.getInput())[3]), step(shapeOf(op.getWeights())[7]),
      packed(kernel.pointers.at(op.getWeights())) {
  int64_t inputBytes =
      placesAtOnce * maxVectors * b.isa.lanes * getElementBytes(element);
  // No vector of inputs lies in two passes.
  depth = std::min<int64_t>(
      inputs,
      llvm::alignTo(
          llvm::divideCeil(
              inputs,
              llvm::divideCeil(inputs, maxSteps * unpacker.multiplier.depth)),
          b.isa.lanes * sizeof(float) / getElementBytes(element)));
  transformed = kernel.allocate((depth + step) * inputBytes);
}

void FilterTransform::moveTo(const Index &channel, int64_t count,
                             const Index &input) {
  firstChannel = channel;
  vectors = count;
  firstInput = input;
  Index isLast = b.divide(input + depth, inputs);
  next = b.materialize(
      locatePacked(channel + isLast * (count * b.isa.lanes), 0,
                   input + depth - isLast * llvm::alignTo(inputs, depth))
          .offset);
}

// A step more than the depth spreads the places over the cache's sets.
Address FilterTransform::locate(const Index &place, const Index &vector,
                                const Index &k) {
  int64_t width = unpacker.multiplier.depth;
  return {transformed,
          linearize({place, k, vector, 0}, {placesAtOnce, depth / width + 1,
                                            vectors, b.isa.lanes * width})};
}

Index FilterTransform::countSteps() {
  Index count =
      inputs % depth == 0 ? depth : b.min(Index(inputs) - firstInput, depth);
  return b.divide(count, unpacker.multiplier.depth);
}

Address FilterTransform::locatePacked(const Index &channel, const Index &tap,
                                      const Index &input) {
  Index panel = b.divide(channel, kPanelWidth);
  return {packed, linearize({panel, tap, input},
                            {0, countElements(square.taps), inputs}) *
                          kPanelWidth +
                      (channel - panel * kPanelWidth) * step};
}

/// Each tap of each panel is a run of its own.
int64_t FilterTransform::countRuns() const {
  return countElements(square.taps) *
         llvm::divideCeil(vectors * b.isa.lanes, kPanelWidth);
}

Index FilterTransform::locateShare(const Index &turn) {
  int64_t places = square.countPlaces();
  auto offsets =
      llvm::map_to_vector(llvm::seq(places), [&](int64_t i) -> double {
        auto [run, part] = std::div(i * countRuns(), places);
        int64_t input = run * inputs + part * depth / places;
        return input * kPanelWidth;
      });
  return next + Index(b.op<arith::IndexCastOp>(
                    b.getIndexType(), b.lookUp(b.getI32Type(), offsets, turn)));
}

void FilterTransform::prefetch(const Index &share, const Index &k,
                               int64_t count) {
  Type type = elementTypeOf(op.getWeights());
  int64_t stride =
      llvm::divideCeil(unpacker.multiplier.depth * kPanelWidth * countRuns(),
                       square.countPlaces());
  for (int64_t i = 0; i < count * stride;
       i += kCacheLineBytes / getElementBytes(type))
    b.prefetch(packed, type, share + k * stride + i);
}

/// The polynomial of `terms`, at each place of a row.
Emitter::Values FilterTransform::evaluate(ArrayRef<Value> terms) {
  Emitter::Values values{terms.front()};
  for (double point : square.getPoints()) {
    std::array<Value, 2> parts;
    for (int64_t i = std::ssize(terms) - 1; i >= 0; --i)
      parts[i % 2] = parts[i % 2]
                         ? addScaled(b, terms[i], point * point, parts[i % 2])
                         : terms[i];
    for (double x : {point, -point})
      values.push_back(addScaled(b, parts[0], x, parts[1]));
  }
  values.push_back(terms.back());
  return values;
}

// The groups are the pairs of opposite points, and then infinity and 0.
int64_t FilterTransform::getTurn(int64_t place) const {
  return (place + square.countPlaces() - square.getSide()) %
         square.countPlaces();
}

void FilterTransform::transform(const Index &group) {
  // A column's taps lie as a row's would.
  if (square.isLine())
    return transformWith([](Weight weight, int64_t tap) {
      return Emitter::Values{weight(0, tap)};
    });
  int64_t last = square.taps[0] - 1;
  auto takeEnds = [&](Weight weight, int64_t column) {
    return Emitter::Values{weight(last, column), weight(0, column)};
  };
  auto takePair = [&] {
    Value point = b.splat(b.lookUp(element, square.getPoints(), group),
                          b.isa.lanes * unpacker.multiplier.depth);
    Value squared = b.multiplyAdd(point, point, Value());
    Value opposite = b.multiplyAdd(point, b.like(point, -1), Value());
    transformWith([&](Weight weight, int64_t column) {
      Value even = weight(last, column), odd = weight(last - 1, column);
      for (int64_t row = last - 2; row >= 0; --row) {
        Value &part = row % 2 ? odd : even;
        part = b.multiplyAdd(part, squared, weight(row, column));
      }
      return Emitter::Values{b.multiplyAdd(odd, point, even),
                             b.multiplyAdd(odd, opposite, even)};
    });
  };
  b.when(b.isLess(group, std::ssize(square.getPoints())), takePair,
         [&] { transformWith(takeEnds); });
}

Value FilterTransform::loadTap(const Index &tap, const Index &vector,
                               const Index &k, int64_t pass) {
  Value weight =
      unpacker.loadWeights(locatePacked(firstChannel + vector * b.isa.lanes,
                                        tap, firstInput + k * step),
                           pass);
  return op.getWeightOffset()
             ? addScaled(b, weight, 1, b.like(weight, op.getWeightOffset()))
             : weight;
}

void FilterTransform::transformWith(
    function_ref<Emitter::Values(Weight, int64_t)> transformColumn) {
  auto transformVector = [&](const Index &k, const Index &vector) {
    for (int64_t pass = 0; pass < unpacker.passes; ++pass) {
      auto load = [&](int64_t row, int64_t column) {
        return loadTap(row * square.taps[1] + column, vector, k, pass);
      };
      auto columns = llvm::map_to_vector(
          llvm::seq(std::max(square.taps[0], square.taps[1])),
          [&](int64_t column) { return transformColumn(load, column); });
      for (int64_t place = 0, row = 0; place < placesAtOnce; ++row) {
        for (Value value :
             evaluate(llvm::map_to_vector(columns, [&](ArrayRef<Value> column) {
               return column[row];
             }))) {
          Address target = locate(place++, vector, k * unpacker.passes + pass);
          b.store(value, target.base, target.offset);
        }
      }
    }
  };
  Index steps = b.divide(countSteps(), unpacker.passes);
  // A step's vectors share their cache lines.
  b.loop(0, steps, [&](const Index &k) {
    for (int64_t vector = 0; vector < vectors; ++vector)
      transformVector(k, vector);
  });
}

void FilterTransform::forEachRow(
    function_ref<void(const Index &, RowMaker)> body) {
  int64_t width = square.taps[1], last = square.taps[0] - 1;
  // Horner's rule, over the filter's rows from `top` down.
  auto takeRow = [&](const Index &row, const Index &top, int64_t terms,
                     Value point) {
    int64_t runs = llvm::divideCeil(countRuns(), square.getSide());
    auto shares = llvm::map_to_vector(llvm::seq(runs), [&](int64_t i) {
      return next +
             b.min(row * runs + i, countRuns() - 1) * inputs * kPanelWidth;
    });
    body(row, [&](const Index &k, int64_t pass) {
      if (pass == 0)
        for (const Index &share : shares)
          b.prefetch(packed, elementTypeOf(op.getWeights()),
                     share + k * step * kPanelWidth);
      return evaluate(llvm::map_to_vector(llvm::seq(width), [&](int64_t x) {
        Value sum = loadTap(top * width + x, 0, k, pass);
        for (int64_t i = 1; i < terms; ++i)
          sum = b.multiplyAdd(sum, point,
                              loadTap((top - i) * width + x, 0, k, pass));
        return sum;
      }));
    });
  };
  SmallVector<double> points;
  for (double point : square.getPoints())
    points.append({point, -point});
  b.loop(0, std::ssize(points), [&](const Index &row) {
    takeRow(row, last, last + 1,
            b.splat(b.lookUp(element, points, row), b.isa.lanes));
  });
  b.loop(0, 2, [&](const Index &end) {
    takeRow(end + std::ssize(points), (Index(1) - end) * last, 1, nullptr);
  });
}
