#include "Layers.h"
#include "OpTable.h"
#include "RunTimeAxes.h"

#include <numbers>

using namespace mlir;

namespace nn::onnx {

constexpr double kTurn = 2 * std::numbers::pi;

/// Of a float64 number of turns. `nn.cos` has only float32's precision, which
/// would leave noise where a transform's terms cancel.
static Expr cosineOfTurns(Expr turns) {
  constexpr int terms = 14;
  Expr square = ((turns - turns.apply<RoundOp>()) * kTurn).pow(2);
  Expr series = turns.with(1);
  for (int term = terms; term > 0; --term)
    series = series * square * (-1.0 / (2 * term * (2 * term - 1))) + 1;
  return series;
}

/// The first `bins` of the transform of each row of `signal`, [rows, length].
static ComplexParts transform(Node &node, ComplexParts signal, Dim length,
                              Dim bins) {
  // Up to here a plain product in float64 costs little.
  constexpr int64_t maxShortLength = 32;
  bool isLong = length.getStatic() > maxShortLength;
  if (node.hasFailed())
    return {};
  Type element = elementTypeOf(signal.real), wide = node.getF64Type();
  if (isLong && element.isF32() && llvm::isPowerOf2_64(length.getStatic())) {
    ComplexParts all = transformFourier(node, signal);
    return {sliceAxis(node, all.real, 1, 0, bins),
            sliceAxis(node, all.imaginary, 1, 0, bins)};
  }
  Type working = isLong ? element : wide;
  Expr turns = Expr(node, node.iota(length)).as(wide) / length;
  auto count = [&](Dim size, int64_t axis) {
    return Expr(node, node.iota(size, axis, 2)).as(node.getI64Type());
  };
  Expr powers = count(length, 0) * count(bins, 1) % length;
  Value cosines = take(node, cosineOfTurns(turns).as(working), powers, 0);
  Value sines = take(node, cosineOfTurns(turns - 0.25).as(working), powers, 0);
  auto times = [&](Value part, Value roots) {
    return Expr(node,
                multiplyMatrices(node, node.convert(part, working), roots));
  };
  Expr real = times(signal.real, cosines),
       imaginary = -times(signal.real, sines);
  if (signal.imaginary) {
    real = real + times(signal.imaginary, sines);
    imaginary = imaginary + times(signal.imaginary, cosines);
  }
  return {real.as(element), imaginary.as(element)};
}

/// From [rows, length, 1 or 2] to [rows, bins, 2].
static Expr transformRows(Node &node, Expr rows, Dim length, Dim bins,
                          bool isInverse) {
  if (node.hasFailed())
    return {node, {}};
  Dim parts = dimsOf(rows)[2];
  node.checkRange(parts, 1, 2, "the size of the last axis");
  node.checkRange(length, 1, kMaxDimension, "the transform's length");
  ComplexParts signal{rows.at(2, 0), {}};
  if (parts != 1)
    signal.imaginary =
        Expr(node, node.padWithZeros(rows, {0, 0, 0}, {0, 0, 2 - parts}))
            .at(2, 1);
  // The inverse is the conjugate of the conjugate's transform.
  if (isInverse && signal.imaginary)
    signal.imaginary = -Expr(node, signal.imaginary);
  ComplexParts spectrum = transform(node, signal, length, bins);
  Expr real(node, spectrum.real), imaginary(node, spectrum.imaginary);
  Expr joined(
      node,
      node.concat(
          {real.expand(2), (isInverse ? -imaginary : imaginary).expand(2)}, 2));
  return isInverse ? joined / length : joined;
}

static FailureOr<Dim> readTransformedAxis(Node &node, int64_t rank) {
  FailureOr<Dim> given =
      Dim(node.getOpset() < 20 ? node.getInt("axis", 1) : -2);
  if (node.input(2))
    given = node.readScalar(2, "axis");
  if (failed(given))
    return failure();
  FailureOr<Dims> axis = node.resolveRunTimeAxes({*given}, rank);
  if (failed(axis))
    return failure();
  node.checkRange(axis->front(), 0, rank - 2, "the axis");
  return axis->front();
}

static LogicalResult buildDFT(Node &node) {
  Expr x(node, node.input(0));
  bool isInverse = node.getFlag("inverse"),
       isOneSided = node.getFlag("onesided");
  if (isInverse && isOneSided)
    return node.refuse() << "cannot be both inverse and onesided";
  if (failed(node.checkMinRank(x, "the input", 2)))
    return failure();
  FailureOr<Dim> axis = readTransformedAxis(node, rankOf(x));
  if (failed(axis))
    return failure();
  Dims shape = dimsOf(x).dropBack();
  Dims around = splitAround(node, shape, *axis);
  Dim outer = around[0], size = around[1], inner = around[2],
      parts = dimsOf(x).back();
  FailureOr<Dim> length =
      node.input(1) ? node.readScalar(1, "dft_length") : FailureOr<Dim>(size);
  if (failed(length))
    return failure();
  Dim bins = isOneSided ? floorDiv(*length, 2) + 1 : *length;
  shape = spreadOverAxes(node, {*axis}, {bins}, shape);

  Expr rows = x.reshape({outer, size, inner, parts})
                  .transpose({0, 2, 1, 3})
                  .reshape({outer * inner, size, parts});
  rows =
      rows.with(padOrCrop(node, rows, {0, 0, 0}, {0, *length - size, 0}, {}));
  Expr result = transformRows(node, rows, *length, bins, isInverse);
  return node.yield(Value(result.reshape({outer, inner, bins, 2})
                              .transpose({0, 2, 1, 3})
                              .reshape(shape.join({2}))));
}

static LogicalResult buildSTFT(Node &node) {
  Value signal = node.input(0), window = node.input(2);
  // PyTorch writes a real signal without its last axis.
  if (rankOf(signal) == 2)
    signal = insertAxis(node, signal, 2);
  FailureOr<Dim> step = node.readScalar(1, "frame_step");
  if (failed(step) || failed(node.checkRank(signal, "the signal", 3)) ||
      (window && failed(node.checkRank(window, "the window", 1))))
    return failure();
  Dims shape = dimsOf(signal);
  FailureOr<Dim> length = window ? dimsOf(window)[0] : shape[1];
  if (node.input(3))
    length = node.readScalar(3, "frame_length");
  if (failed(length))
    return failure();
  node.checkRange(*step, 1, kMaxDimension, "frame_step");
  node.checkRange(*length, 1, shape[1], "the length of a frame");
  Dim frames = floorDiv(shape[1] - *length, *step) + 1;
  Dim bins =
      node.getFlag("onesided", true) ? floorDiv(*length, 2) + 1 : *length;
  Expr positions = Expr(node, node.iota(frames, 0, 2)) * *step;
  Expr rows(node, take(node, signal, positions + node.iota(*length, 1, 2), 1));
  if (window)
    rows = rows *
           insertAxis(node, node.withShape(window, "the window", {*length}), 1);
  rows = rows.reshape({shape[0] * frames, *length, shape[2]});
  return node.yield(
      Value(transformRows(node, rows, *length, bins, /*isInverse=*/false)
                .reshape({shape[0], frames, bins, 2})));
}

static LogicalResult yieldAsOutputType(Node &node, Expr result) {
  Type element = node.getElement("output_datatype", DataType::Float);
  node.keepPrecision(0);
  return element ? node.yield(Value(result.as(element))) : failure();
}

/// The sum of `factors[k] * cos(2 pi k n / period)`.
static LogicalResult buildWindow(Node &node, ArrayRef<double> factors) {
  FailureOr<Dim> size = node.readScalar(0, "size");
  if (failed(size))
    return failure();
  Expr turns = Expr(node, node.iota(*size)).as(node.getF64Type()) /
               (*size - !node.getFlag("periodic", true));
  Expr window = turns.with(factors.front());
  for (size_t k = 1; k < factors.size(); ++k)
    window = window + cosineOfTurns(turns * k) * factors[k];
  return yieldAsOutputType(node, window);
}

static LogicalResult buildHannWindow(Node &node) {
  return buildWindow(node, {0.5, -0.5});
}
static LogicalResult buildHammingWindow(Node &node) {
  if (node.getOpset() < 29)
    return buildWindow(node, {25.0 / 46, -21.0 / 46});
  return buildWindow(
      node, {node.getFloat("alpha", 0.54F), -node.getFloat("beta", 0.46F)});
}
static LogicalResult buildBlackmanWindow(Node &node) {
  return buildWindow(node, {0.42, -0.5, 0.08});
}

static LogicalResult buildMelWeightMatrix(Node &node) {
  // The mel scale is the logarithm of 1 + hertz / this.
  constexpr double cornerHertz = 700;
  FailureOr<Dim> bands = node.readScalar(0, "num_mel_bins"),
                 length = node.readScalar(1, "dft_length");
  if (failed(bands) || failed(length))
    return failure();
  auto getScalar = [&](size_t index) {
    return Expr(node, node.input(index)).reshape({}).toReal();
  };
  auto toMels = [&](Expr hertz) {
    return (hertz / cornerHertz + 1).apply<LogOp>();
  };
  Expr lowest = toMels(getScalar(3)),
       step = (toMels(getScalar(4)) - lowest) / (*bands + 2);
  Expr hertz = ((Expr(node, node.iota(*bands + 2)).toReal() * step + lowest)
                    .apply<ExpOp>() -
                1) *
               cornerHertz;
  Expr edges = (hertz.max(0) * (*length + 1) / getScalar(2)).apply<FloorOp>();
  Expr low = edges.slice(0, 0, *bands), peak = edges.slice(0, 1, *bands),
       high = edges.slice(0, 2, *bands);
  Expr bin = Expr(node, node.iota(floorDiv(*length, 2) + 1, 0, 2)).toReal();
  Expr slopes = ((bin - low) / (peak - low))
                    .where(bin < peak, (high - bin) / (high - peak));
  return yieldAsOutputType(node,
                           bin.with(1).where(bin.equals(peak), slopes.max(0)));
}

ArrayRef<OpEntry> getSignalOps() {
  constexpr StringLiteral kSlow =
      "An FFT only for a static length that is a power of 2";
  static const OpEntry ops[] = {
      {"BlackmanWindow", {1}, buildBlackmanWindow},
      {"DFT", {1, 3}, buildDFT, Floats::Wide, kSlow},
      {"HammingWindow", {1}, buildHammingWindow},
      {"HannWindow", {1}, buildHannWindow},
      {"MelWeightMatrix", {5}, buildMelWeightMatrix},
      {"STFT", {2, 4}, buildSTFT, Floats::Wide, kSlow},
  };
  return ops;
}

} // namespace nn::onnx
