#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Fourier.h"
#include "nn/Builders/Indexing.h"

#include <numbers>

using namespace mlir;

namespace nn::onnx {

constexpr double kTurn = 2 * std::numbers::pi;

/// The real and imaginary parts of [rows, length, 1 or 2].
static ComplexParts splitParts(Node &node, Expr rows) {
  if (node.hasFailed())
    return {};
  Dim parts = dimsOf(rows)[2];
  node.checkRange(parts, 1, 2, "the size of the last axis");
  if (parts == 1)
    return {rows.at(2, 0), {}};
  return {rows.at(2, 0),
          Expr(node, node.padWithZeros(rows, {0, 0, 0}, {0, 0, 2 - parts}))
              .at(2, 1)};
}

/// The whole spectrum of a real signal, from its first bins.
static ComplexParts mirrorBins(Node &node, ComplexParts half, Dim length) {
  Expr bins(node, node.iota(length)), opposite = bins.with(length) - bins;
  auto spread = [&](Value part) {
    return Expr(node, take(node, part, bins.min(opposite), 1));
  };
  if (!half.imaginary)
    return {spread(half.real), {}};
  Expr imaginary = spread(half.imaginary);
  return {spread(half.real), imaginary.where(bins <= opposite, -imaginary)};
}

/// For short transforms float64 costs little. Vocoders divide by bins whose
/// terms nearly cancel, and in float32 those can round to zero.
static Expr widenIfShort(Expr signal, Dim length) {
  constexpr int64_t maxShortLength = 32;
  return length.getStatic() > maxShortLength
             ? signal
             : signal.as(signal.getBuilder().getF64Type());
}

/// From [rows, length] to [rows, bins, 2].
static Expr transformRows(Node &node, ComplexParts signal, Dim bins,
                          bool isInverse) {
  if (node.hasFailed())
    return {node, {}};
  Dim length = dimsOf(signal.real)[1];
  node.checkRange(length, 1, kMaxDimension, "the transform's length");
  // The inverse is the conjugate of the conjugate's transform.
  auto conjugate = [&](Expr imaginary) {
    return isInverse ? -imaginary : imaginary;
  };
  if (signal.imaginary)
    signal.imaginary = conjugate({node, signal.imaginary});
  ComplexParts spectrum = transformFourier(node, signal);
  auto finish = [&](Expr part) {
    part = part.slice(1, 0, bins);
    return (isInverse ? part / length : part)
        .as(elementTypeOf(node.input(0)))
        .expand(2);
  };
  return {node, node.concat({finish({node, spectrum.real}),
                             finish(conjugate({node, spectrum.imaginary}))},
                            2)};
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
  bool isToReal = isInverse && isOneSided;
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
      node.input(1) ? node.readScalar(1, "dft_length")
                    : FailureOr<Dim>(isToReal ? 2 * (size - 1) : size);
  if (failed(length))
    return failure();
  Dim bins = isOneSided && !isInverse ? floorDiv(*length, 2) + 1 : *length;
  shape = spreadOverAxes(node, {*axis}, {bins}, shape);

  Expr rows = x.reshape({outer, size, inner, parts})
                  .transpose({0, 2, 1, 3})
                  .reshape({outer * inner, size, parts});
  if (!isToReal)
    rows =
        rows.with(padOrCrop(node, rows, {0, 0, 0}, {0, *length - size, 0}, {}));
  ComplexParts signal = splitParts(node, widenIfShort(rows, *length));
  parts = isToReal ? 1 : 2;
  Expr result =
      transformRows(node, isToReal ? mirrorBins(node, signal, *length) : signal,
                    bins, isInverse);
  return node.yield(Value(result.slice(2, 0, parts)
                              .reshape({outer, inner, bins, parts})
                              .transpose({0, 2, 1, 3})
                              .reshape(shape.join({parts}))));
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
  rows = widenIfShort(rows, *length);
  if (window)
    rows = rows *
           widenIfShort({node, node.withShape(window, "the window", {*length})},
                        *length)
               .expand(1);
  rows = rows.reshape({shape[0] * frames, *length, shape[2]});
  return node.yield(Value(
      transformRows(node, splitParts(node, rows), bins, /*isInverse=*/false)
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
    window = window + (turns * (kTurn * k)).apply<CosOp>() * factors[k];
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
  static const OpEntry ops[] = {
      {"BlackmanWindow", {1}, buildBlackmanWindow},
      {"DFT", {1, 3}, buildDFT},
      {"HammingWindow", {1}, buildHammingWindow},
      {"HannWindow", {1}, buildHannWindow},
      {"MelWeightMatrix", {5}, buildMelWeightMatrix},
      {"STFT", {2, 4}, buildSTFT},
  };
  return ops;
}

} // namespace nn::onnx
