// exp, log, and the functions that are built on them. In float32, MLIR's
// polynomials serve for log and tanh.

#include "Lanes.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace nn {

/// The first part of ln 2 is short enough to multiply exactly.
constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;

/// Beside 1.5 * 2^23 a float's last bit is worth 1.
constexpr double kShift = 0x1.8p23;
/// Of e^r, for r within half of ln 2.
constexpr std::array kExponential{1.0,         0.999999707,  0.499991483,
                                  0.166676376, 0.0418980979, 0.00829028367};
constexpr std::array kRoughExponential{1.0, 1.000196, 0.504130, 0.165180};

/// 2^n * e^r for a whole n and a small r, to within 3e-7. What would be a
/// denormal is zero.
static Lanes exponentialOfFloats(const Lanes &x) {
  constexpr double leading = 0.693359375;
  Lanes shifted = x.multiplyAdd(std::numbers::log2e, kShift),
        n = shifted - kShift;
  Lanes r =
      n.multiplyAdd(leading - std::numbers::ln2, n.multiplyAdd(-leading, x));
  Lanes result =
      (r.evaluate(kExponential).reinterpret() + (shifted.reinterpret() << 23))
          .reinterpret();
  return result.unless(x < -87.3365, 0.0).where(x <= 88.7228, x * INFINITY);
}

Lanes exponentialUpToZero(const Lanes &x, bool isRough) {
  // At the least power the biased exponent is 0, and so is the result.
  constexpr double bias = 127;
  Lanes power = x * std::numbers::log2e;
  power = power.unless(power < -bias, -bias);
  Lanes shifted = power + (kShift + bias);
  SmallVector<double> inPowersOfTwo(isRough ? ArrayRef(kRoughExponential)
                                            : ArrayRef(kExponential));
  for (auto [i, coefficient] : llvm::enumerate(inPowersOfTwo))
    coefficient *= std::pow(std::numbers::ln2, i);
  return (power - (shifted - (kShift + bias))).evaluate(inPowersOfTwo) *
         (shifted.reinterpret() << 23).reinterpret();
}

/// Of whole doubles from -1022 to 1023.
static Lanes powerOfTwo(const Lanes &n) {
  return ((n + (0x1.8p52 + 1023)).reinterpret() << 52).reinterpret();
}

/// n and f such that e^x is 2^n * (1 + f).
static std::pair<Lanes, Lanes> splitExponential(const DoubleDouble &x) {
  SmallVector<double> taylor{0.5};
  for (int k = 3; k <= 13; ++k)
    taylor.push_back(taylor.back() / k);
  Lanes bounded = x.high.clamp(-746, 710);
  Lanes n = (bounded * std::numbers::log2e).round();
  Lanes r = n.multiplyAdd(-kLn2High, bounded) + n.multiplyAdd(-kLn2Low, x.low);
  return {n, (r * r).multiplyAdd(r.evaluate(taylor), r)};
}

static Lanes exponentialOfDoubles(const DoubleDouble &x) {
  auto [n, fraction] = splitExponential(x);
  // Two steps reach the denormals and infinity.
  Lanes half = (n * 0.5).round();
  return (fraction + 1.0) * powerOfTwo(half) * powerOfTwo(n - half);
}

Lanes exponential(const Lanes &x) {
  return x.isDouble() ? exponentialOfDoubles({x, x.with(0.0)})
                      : exponentialOfFloats(x);
}

/// With x = 2^e * m and s = (m - 1) / (m + 1), it is e ln 2 + 2 atanh(s).
static DoubleDouble logarithmOfDoubles(const Lanes &x) {
  MathBuilder &b = x.getBuilder();
  Lanes isTiny = x < std::numeric_limits<double>::min();
  Lanes bits = x.unless(isTiny, x * 0x1p54).reinterpret();
  Lanes exponent = (bits - x.with(std::numbers::sqrt2 / 2).reinterpret())
                       .apply<arith::ShRSIOp>(52);
  Lanes f = (bits - (exponent << 52)).reinterpret() - 1.0;
  Lanes e = exponent.to<arith::TruncIOp>(b.getI32Type())
                .to<arith::SIToFPOp>(b.getF64Type());
  e = e.unless(isTiny, e - 54.0);

  Lanes s = f / (f + 2.0), square = s * s;
  DoubleDouble product = multiplyExactly(s, f);
  Lanes lost = (f - s * 2.0 - product.high - product.low) / (f + 2.0);
  SmallVector<double> series;
  for (int k = 3; k <= 25; k += 2)
    series.push_back(2.0 / k);
  Lanes tail = (s * square)
                   .multiplyAdd(square.evaluate(series),
                                lost * square.multiplyAdd(2.0, 2.0));
  DoubleDouble sum = addExactly(e * kLn2High, s * 2.0);
  sum = addExactly(sum.high, e.multiplyAdd(kLn2Low, tail) + sum.low);
  sum.high = sum.high.where(x < INFINITY, x)
                 .unless(x < 0.0, NAN)
                 .unless(x.equals(0.0), -INFINITY);
  return sum;
}

Lanes logarithm(const Lanes &x) {
  if (x.isDouble())
    return logarithmOfDoubles(x).high;
  // The polynomial takes denormals for the least normal number.
  Lanes isTiny = x < std::numeric_limits<float>::min();
  Lanes result = x.unless(isTiny, x * 0x1p24).apply<math::LogOp>();
  return result.unless(isTiny, result - 24 * std::numbers::ln2);
}

/// The logarithm has twice the result's digits, since y multiplies its error.
static Lanes powerOfMagnitude(const Lanes &size, const Lanes &y) {
  DoubleDouble log = logarithmOfDoubles(size.toDouble());
  if (!size.isDouble())
    return exponential(log.high * y.toDouble()).roundTo(size);
  auto [high, low] = multiplyExactly(log.high, y);
  Lanes result = exponentialOfDoubles(
      {high, log.low.multiplyAdd(y, low).where(high.abs() < 1000.0, 0.0)});
  Lanes isWhole = size.round().equals(size) & y.round().equals(y) & (y > 0.0);
  return result.unless(isWhole, result.round());
}

Lanes power(const Lanes &x, const Lanes &y) {
  Lanes size = x.abs(), half = y * 0.5;
  Lanes result = powerOfMagnitude(size, y).unless(size.equals(1.0), 1.0);
  Lanes isWhole = y.round().equals(y);
  Lanes isOdd = isWhole & ((half.round() - half).abs() > 0.0);
  result = result.unless(isOdd, result.withSignOf(x));
  Lanes needsWhole = (x < 0.0) & (size < INFINITY);
  return result.unless(needsWhole, result.where(isWhole, NAN))
      .unless(y.equals(0.0), 1.0);
}

Lanes hyperbolicTangent(const Lanes &x) {
  if (!x.isDouble())
    return x.apply<math::TanhOp>();
  auto [n, fraction] =
      splitExponential({x.abs().clamp(0, 20) * -2.0, x.with(0.0)});
  Lanes scale = powerOfTwo(n);
  Lanes lessOne = scale.multiplyAdd(fraction, scale - 1.0);
  return (lessOne / (lessOne + 2.0)).withSignOf(x);
}

/// The series e^-x^2 * sum of (2 x^2)^k / (2k + 1)!!, whose terms cannot
/// cancel.
static Lanes errorFunctionOfDoubles(const Lanes &x) {
  constexpr int terms = 104;
  constexpr double saturated = 6;
  MathBuilder &b = x.getBuilder();
  Lanes bounded = x.clamp(-saturated, saturated), square = bounded * bounded;
  MathBuilder::Values series =
      b.loop(terms, {x.with(1.0), x.with(terms + 0.5)},
             [&](Value, const MathBuilder::Values &state) {
               Lanes sum(b, state[0]), divisor(b, state[1]);
               return MathBuilder::Values{
                   (square / divisor).multiplyAdd(sum, 1.0), divisor - 1.0};
             });
  Lanes result = exponential(-square) * series[0] * bounded *
                 (2 * std::numbers::inv_sqrtpi);
  return result.unless(x.abs() >= saturated, x).clamp(-1, 1);
}

Lanes errorFunction(const Lanes &x) {
  if (x.isDouble())
    return errorFunctionOfDoubles(x);
  // A ratio of polynomials, fitted to within 4e-7 of the true value. It is
  // exactly 1 for large arguments.
  Lanes bounded = x.clamp(-4.5, 4.5), square = bounded * bounded;
  Lanes above = bounded * square.evaluate({1.12837915, 0.19040694, 0.0527487908,
                                           0.00376563862, 0.000284883443,
                                           2.05008666e-06});
  Lanes below = square.evaluate({1, 0.502076498, 0.114109312, 0.0149692598,
                                 0.00116254119, 3.80917462e-05});
  return (above / below).clamp(-1, 1);
}

} // namespace nn
