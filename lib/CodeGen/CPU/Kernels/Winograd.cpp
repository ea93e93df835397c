// A work item is a range of squares by one block of output channels. It
// transforms the squares, unless the last item did, multiplies each place, and
// turns the products into pixels. All of that stays in its workspace.

#include "Factors.h"
#include "FilterTransform.h"
#include "Strip.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Each range transforms the weights again, but should stay in the caches.
constexpr int64_t kMinRange = 24, kMaxRange = 96, kRangeBytes = 1 << 20;
constexpr int64_t kSumBytes = 4;
/// Weights that few squares use must stay in L1 beside their source and the
/// sums. For more, L2 is near enough, and the sums go through memory less
/// often.
constexpr int64_t kFewSquares = 32, kNearSteps = 16, kFarSteps = 64;
/// Weights that stay in registers leave more of L1 to their source.
constexpr int64_t kRowSteps = 32;

static const Multiplier &chooseMultiplier(ConvOp op, const Isa &isa) {
  Operand type = elementTypeOf(op).isInteger() ? Operand::I16 : Operand::F32;
  return isa.chooseMultiplier({type, type});
}

bool nn::cpu::prefersWinograd(ConvOp op, const Isa &isa) {
  if (!op.getWinograd() || isa.isForMicrocontrollers())
    return false;
  const Multiplier &plain = isa.chooseMultiplier(getFactors(op));
  double speed =
      plain.accumulates ? plain.depth / chooseMultiplier(op, isa).depth : 1;
  return plain.form == Multiplier::Form::Lanes &&
         speed * estimateWinogradShare(op, {op, *op.getWinograd()}) <
             kMaxWinogradShare;
}

namespace {
class WinogradEmitter {
public:
  WinogradEmitter(Kernel &kernel, ConvOp op)
      : kernel(kernel), b(kernel.b), op(op), shape(op, *op.getWinograd()),
        squares(kernel, shape, getPixels(op)),
        multiplier(chooseMultiplier(op, b.isa)),
        product(b, multiplier, multiplier.weight, multiplier.depth),
        unpacker(b, multiplier, getFactors(op).weight,
                 shapeOf(op.getWeights())[7]),
        element(getMemoryType(b, multiplier.input)), lanes(b.isa.lanes),
        inputs(shapeOf(op.getInput())[3]), outputs(shapeOf(op).back()) {}

  Work emit() {
    chooseTile();
    int64_t places = shape.countPlaces(), size = getElementBytes(element);
    int64_t blocks = llvm::divideCeil(outputs, width);
    int64_t most =
        std::clamp(kRangeBytes / (places * (inputs * size + width * kSumBytes)),
                   kMinRange, kMaxRange) /
        pixels;
    Dim tiles = ceilDiv(squares.count(), pixels), ranges = ceilDiv(tiles, most);
    if (tiles.isStatic()) {
      // Two threads should get as much each.
      if (ranges.getStatic() * blocks % 2 == 1 && ranges != 1)
        ranges += 1;
      most = ceilDiv(tiles, ranges).getStatic();
    }
    auto spread = [](int64_t count, int64_t size) {
      return spreadOverSets(count * size) / size;
    };
    filter.emplace(kernel, op, shape, unpacker, width / lanes,
                   countStepsInPass(most * pixels));
    inputPitch = filter->depth * size > 4 * kCacheLineBytes
                     ? spread(filter->depth, size)
                     : filter->depth;
    inputPlace = spread(most * pixels * inputPitch, size);
    sumPlace = spread(most * pixels * width, kSumBytes);
    transformed = kernel.allocate(llvm::divideCeil(inputs, filter->depth) *
                                  places * inputPlace * size);
    sums = kernel.allocate(places * sumPlace * kSumBytes);
    Value tag = kernel.makeTags();
    Dim items = kernel.forEachItem({ranges, blocks}, [&](const Position &item) {
      Index firstTile = b.divide(item[0] * tiles, ranges);
      tileCount = b.divide((item[0] + 1) * tiles, ranges) - firstTile;
      first = firstTile * pixels;
      kernel.refill(tag, item[0], [&] { transformInputs(); });
      b.withPiece(item[1], outputs, width,
                  [&](const Index &channel, int64_t channels) {
                    multiply(channel, llvm::divideCeil(channels, lanes));
                    transformOutputs(channel, channels);
                  });
    });
    Dim products = squares.count() * places * inputs * outputs;
    return {items,
            0.5 * estimateSize(products) / lanes / multiplier.depth +
                kernel.estimateEpilogueCycles(),
            llvm::formatv("winograd {0}x{1} of [{2}]", shape.taps[0],
                          shape.taps[1], inputs),
            products * 2};
  }

private:
  /// Whether the sums of all squares for a row of places fit in the registers.
  /// So few use each weight that storing it would cost as much as using it.
  bool holdsRows() const {
    constexpr int64_t spare = 8;
    return !shape.isInteger && !shape.isLine() && !b.isa.multipliesByLane() &&
           squares.count().isStatic() &&
           squares.count().getStatic() * shape.getSide() <=
               b.isa.registers - spare;
  }

  int64_t countStepsInPass(int64_t squaresInRange) const {
    if (holdsRows())
      return kRowSteps;
    return squaresInRange > kFewSquares ? kFarSteps : kNearSteps;
  }

  /// All tiles are whole, so their pixels should divide the squares.
  void chooseTile() {
    int64_t count = estimateSize(squares.count());
    if (holdsRows()) {
      pixels = count;
      width = lanes;
      return;
    }
    double least = INFINITY;
    int64_t maxVectors = b.isa.multipliesByLane() ? 4 : 2;
    for (int64_t vectors = 1; vectors <= maxVectors; vectors *= 2) {
      for (int64_t height = 1; height <= product.getMaxPixels(vectors);
           ++height) {
        double tiles = llvm::divideCeil(count, height) *
                       llvm::divideCeil(outputs, vectors * lanes);
        if (double cycles = tiles * product.estimateCycles(height, vectors);
            cycles < least)
          std::tie(pixels, width, least) =
              std::tuple(height, vectors * lanes, cycles);
      }
    }
  }

  Value locateInput(const Position &pixel, const Index &row,
                    const Index &column) {
    Position at = squares.move(pixel, row, column);
    return squares.locateInput(
        op.getInput(),
        {at[0], at[1] - op.getPadding()[0], at[2] - op.getPadding()[2]},
        op.getFill());
  }

  /// They lie in the order in which the products read them.
  Index locateTransformed(const Index &pass, const Index &turn,
                          const Index &square) {
    return (pass * shape.countPlaces() + turn) * inputPlace +
           square * inputPitch;
  }

  void transformInputs() {
    b.loop(0, tileCount * pixels, [&](const Index &square) {
      // The last tile's spare rows repeat the last square.
      Position corner =
          squares.locate(b.min(first + square, squares.count() - 1));
      auto sources =
          llvm::map_to_vector(llvm::seq(shape.countPlaces()), [&](int64_t i) {
            return locateInput(corner, i / shape.getPlaces(1),
                               i % shape.getPlaces(1));
          });
      b.forEachPiece(
          inputs, lanes * sizeof(float) / getElementBytes(element),
          [&](const Index &channel, int64_t count) {
            Index pass = b.divide(channel, filter->depth);
            squares.transformInput(
                [&](int64_t i) {
                  Value x = b.load(
                      VectorType::get(count, elementTypeOf(op.getInput())),
                      sources[i], channel);
                  x = convert(b, x, getFactors(op).input, multiplier.input);
                  return unpacker.reordersInputs() ? unpacker.reorder(x) : x;
                },
                [&](int64_t place, Value x) {
                  b.store(
                      x, transformed,
                      locateTransformed(pass, filter->getTurn(place), square) +
                          channel - pass * filter->depth);
                });
          });
    });
  }

  void multiply(const Index &channel, int64_t vectors) {
    int64_t passes = llvm::divideCeil(inputs, filter->depth);
    b.loop(0, passes, [&](const Index &pass) {
      filter->moveTo(channel, vectors, pass * filter->depth);
      if (holdsRows())
        return multiplyRows(pass);
      b.loop(0, shape.countPlaces() / filter->placesAtOnce,
             [&](const Index &group) {
               filter->transform(group);
               b.loop(0, filter->placesAtOnce, [&](const Index &own) {
                 multiplyPlace(pass, group * filter->placesAtOnce + own, own,
                               vectors);
               });
             });
    });
  }

  void multiplyRows(const Index &pass) {
    int64_t side = shape.getSide();
    Index steps = b.divide(filter->countSteps(), unpacker.passes);
    filter->forEachRow([&](const Index &row, FilterTransform::RowMaker make) {
      auto addStep = [&](const Index &k, Sums own) {
        for (int64_t part = 0; part < unpacker.passes; ++part) {
          Emitter::Values weights = make(k, part);
          for (auto [i, sum] : llvm::enumerate(own)) {
            Value x = b.load(
                element, transformed,
                locateTransformed(pass, row * side + i / pixels, i % pixels) +
                    k * unpacker.passes + part);
            product.multiplyAdd(sum, b.splat(x, lanes), weights[i / pixels],
                                /*isCrowded=*/true);
          }
        }
        return own;
      };
      Sums fresh = b.loop(
          0, steps, Sums(side * pixels, b.zero(product.sumType)), addStep);
      for (int64_t place = 0; place < side; ++place)
        addSums(Sums(ArrayRef(fresh).slice(place * pixels, pixels)),
                (row * side + place) * sumPlace, pass);
    });
  }

  void multiplyPlace(const Index &pass, const Index &turn, const Index &own,
                     int64_t vectors) {
    // Unrolled integer tiles spill.
    int64_t unrolled = b.isa.multipliesByLane() ? lanes
                       : shape.isInteger        ? 1
                                                : 4;
    Index share = filter->locateShare(turn);
    auto prefetch = [&](const Index &k) {
      filter->prefetch(share, k, unrolled);
    };
    b.loop(0, tileCount, [&](const Index &tile) {
      TileProduct::Operands operands{.pixels = {},
                                     .vectors = {},
                                     .weightStride = filter->getStride(),
                                     .onPass = prefetch};
      for (int64_t i = 0; i < pixels; ++i)
        operands.pixels.push_back(
            {transformed, locateTransformed(pass, turn, tile * pixels + i)});
      for (int64_t i = 0; i < vectors; ++i)
        operands.vectors.push_back(filter->locate(own, i));
      Sums zeros(pixels * vectors, b.zero(product.sumType));
      addSums(product.multiplySteps(operands, filter->countSteps(), zeros,
                                    unrolled),
              turn * sumPlace + tile * pixels * width, pass);
    });
  }

  void addSums(const Sums &fresh, const Index &offset, const Index &pass) {
    auto store = [&](bool adds) {
      for (auto [i, sum] : llvm::enumerate(fresh)) {
        Index own = offset + i % pixels * width + i / pixels * lanes;
        b.store(addScaled(b,
                          adds ? b.load(product.sumType, sums, own) : Value(),
                          1, sum),
                sums, own);
      }
    };
    if (pass.isConstant())
      return store(false);
    b.when(b.isLess(0, pass), [&] { store(true); }, [&] { store(false); });
  }

  void transformOutputs(const Index &firstChannel, int64_t channels) {
    b.loop(
        0, b.min(tileCount * pixels, Index(squares.count()) - first),
        [&](const Index &square) {
          Position corner = squares.locate(first + square);
          b.forEachPiece(channels, lanes, [&](const Index &own, int64_t count) {
            Index channel = firstChannel + own;
            Value bias = op.getBias()
                             ? b.load(VectorType::get(count, elementTypeOf(op)),
                                      kernel.pointers.at(op.getBias()), channel)
                             : Value();
            auto finish = [&](const Position &at, Value sum) {
              if (shape.isInteger)
                sum = removeExcess(sum);
              kernel.finishPixel(at, getPixels(op), channel, count,
                                 addScaled(b, bias, 1, b.resize(sum, count)));
            };
            Value probe = squares.transformOutput(
                corner, shape.getScales(),
                [&](int64_t place) {
                  return b.load(product.sumType, sums,
                                square * width +
                                    filter->getTurn(place) * sumPlace + own);
                },
                finish);
            // The transforms spread a NaN or an infinity over its square.
            if (!shape.isInteger)
              b.when(isNotFinite(b.resize(probe, count)), [&] {
                squares.forEachPixel(corner, [&](const Position &at) {
                  finish(at, convolvePlainly(at, channel));
                });
              });
          });
        });
  }

  /// Sums are modulo 2^32, where an odd number has an inverse.
  Value removeExcess(Value sum) {
    APInt excess(32, shape.getExcess());
    unsigned bits = excess.countr_zero();
    sum = addScaled(
        b, {}, excess.lshr(bits).multiplicativeInverse().getSExtValue(), sum);
    return b.op<arith::ShRSIOp>(sum, b.like(sum, bits));
  }

  Value isNotFinite(Value vector) {
    vector = b.op<arith::SubFOp>(vector, vector);
    return b.op<vector::ReductionOp>(
        vector::CombiningKind::OR,
        b.op<arith::CmpFOp>(arith::CmpFPredicate::UNO, vector, vector));
  }

  /// One vector of one pixel, by the convolution's definition.
  Value convolvePlainly(const Position &at, const Index &channel) {
    return b
        .loop(0, countElements(shape.taps), b.zero(product.sumType),
              [&](const Index &tap, Sums sum) {
                Position window = b.delinearize(tap, ArrayRef(shape.taps));
                return unpacker.multiply(
                    {.pixels = {{locateInput(at, window[0], window[1]), 0}},
                     .vectors = {filter->locatePacked(channel, tap, 0)},
                     .depth = inputs,
                     .weightStride = kPanelWidth * shapeOf(op.getWeights())[7]},
                    std::move(sum));
              })
        .front();
  }

  Kernel &kernel;
  Emitter &b;
  ConvOp op;
  Square shape;
  Squares squares;
  const Multiplier &multiplier;
  TileProduct product, unpacker;
  std::optional<FilterTransform> filter;
  Type element;
  int64_t lanes, inputs, outputs;
  /// Of a tile.
  int64_t pixels = 0, width = 0;
  /// Both are [turns, squares, channels], with these distances. The inputs
  /// have that for each pass over some of their channels.
  Value transformed, sums;
  int64_t inputPitch = 0, inputPlace = 0, sumPlace = 0;
  /// Of the range that is being emitted.
  Index first, tileCount;
};
} // namespace

Work nn::cpu::emitWinograd(Kernel &kernel, ConvOp op) {
  return WinogradEmitter(kernel, op).emit();
}
