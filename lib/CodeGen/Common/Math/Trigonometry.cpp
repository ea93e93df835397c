#include "Lanes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numbers>

using namespace mlir;
using std::numbers::pi;

namespace nn {

/// A digit times half of a double's mantissa is exact.
constexpr int kDigitBits = 24;
/// Below this, whole quarter turns times 33 bits of pi are exact.
constexpr double kLargeAngle = 0x1p20;

/// The first digits of 2 / pi, by Machin's formula.
static SmallVector<double> getDigitsOfTwoOverPi(int count) {
  unsigned fraction = (count + 2) * kDigitBits, width = 2 * fraction + 8;
  auto arcCotangent = [&](uint64_t n) {
    APInt sum(width, 0), power = APInt::getOneBitSet(width, fraction).udiv(n);
    for (uint64_t k = 1; !power.isZero(); k += 2, power = power.udiv(n * n))
      sum += k % 4 == 1 ? power.udiv(k) : -power.udiv(k);
    return sum;
  };
  APInt quotient = APInt::getOneBitSet(width, 2 * fraction)
                       .udiv(arcCotangent(5) * 8 - arcCotangent(239) * 2);
  return llvm::map_to_vector(llvm::seq(count), [&](int digit) -> double {
    return quotient.extractBitsAsZExtValue(kDigitBits,
                                           fraction - (digit + 1) * kDigitBits);
  });
}

namespace {
/// Whole quarter turns and at most an eighth of a turn, as doubles.
struct ReducedAngle {
  Lanes quarters, rest;
};
} // namespace

/// Exact, and from -2 to 2.
static Lanes dropWholeTurns(const Lanes &quarters) {
  return (quarters * 0.25).round().multiplyAdd(-4.0, quarters);
}

// Cody and Waite's method.
static ReducedAngle reduceSmallAngle(const Lanes &x) {
  Lanes quarters = (x * (2 / pi)).round(), rest = x;
  for (double part : {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69})
    rest = quarters.multiplyAdd(-part, rest);
  return {quarters, rest};
}

// Payne and Hanek's method: a long multiplication by 2 / pi, of which only the
// digits below a whole turn are kept.
static ReducedAngle reduceLargeAngle(const Lanes &x, int maxExponent) {
  MathBuilder &b = x.getBuilder();
  // No double is nearer to a multiple of pi / 2 than 2^-62.
  SmallVector<double> digits =
      getDigitsOfTwoOverPi((maxExponent + 62 + 53) / kDigitBits + 1);
  Value table = b.op<arith::ConstantOp>(DenseElementsAttr::get(
      VectorType::get(std::ssize(digits), b.getF64Type()), ArrayRef(digits)));
  Value zero = x.with(0.0);
  MathBuilder::Values sums = b.loop(
      std::ssize(digits), {x, zero, zero, zero},
      [&](Value i, const MathBuilder::Values &state) {
        Lanes scaled = Lanes(b, state[0]) * std::ldexp(1.0, -kDigitBits);
        Lanes whole(b, state[1]), fraction(b, state[2]), lost(b, state[3]);
        Value digit = b.op<vector::ExtractOp>(table, OpFoldResult(i));
        if (auto vector = dyn_cast<VectorType>(x.getType()))
          digit = b.createOrFold<vector::BroadcastOp>(
              vector.clone(digit.getType()), digit);
        auto [high, low] = splitDigits(scaled);
        for (const Lanes &part : {high, low}) {
          DoubleDouble sum = addExactly(fraction, dropWholeTurns(part * digit));
          Lanes carry = sum.high.round();
          whole = whole + carry;
          fraction = sum.high - carry;
          lost = lost + sum.low;
        }
        return MathBuilder::Values{scaled, whole, fraction, lost};
      });
  return {{b, sums[1]}, (Lanes(b, sums[2]) + sums[3]) * (pi / 2)};
}

static ReducedAngle reduceAngle(const Lanes &x) {
  MathBuilder &b = x.getBuilder();
  Lanes wide = x.toDouble(), isLarge = x.abs() >= kLargeAngle;
  ReducedAngle small = reduceSmallAngle(wide);
  auto branch = scf::IfOp::create(b, TypeRange{wide.getType(), wide.getType()},
                                  isLarge.any(), /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, ValueRange{small.quarters, small.rest});
  b.setInsertionPointToStart(branch.thenBlock());
  ReducedAngle large = reduceLargeAngle(wide, x.isDouble() ? 1024 : 128);
  scf::YieldOp::create(b,
                       ValueRange{large.quarters.where(isLarge, small.quarters),
                                  large.rest.where(isLarge, small.rest)});
  return {{b, branch.getResult(0)}, {b, branch.getResult(1)}};
}

Lanes sine(const Lanes &x, int quarterTurns) {
  ReducedAngle angle = reduceAngle(x);
  Lanes rest = angle.rest.roundTo(x), square = rest * rest;
  std::array<SmallVector<double>, 2> taylor;
  double term = 1;
  for (int k = 2; k <= (x.isDouble() ? 17 : 10); ++k)
    taylor[k % 2].push_back(term /= k % 2 ? k : -k);
  Lanes cosine = square.multiplyAdd(square.evaluate(taylor[0]), 1.0);
  Lanes sine = (rest * square).multiplyAdd(square.evaluate(taylor[1]), rest);

  // Beside 1.5 * 2^23 a float's last bit is worth 1.
  Lanes quadrant = (angle.quarters.roundTo(x) +
                    ((x.isDouble() ? 0x1.8p52 : 0x1.8p23) + quarterTurns))
                       .reinterpret();
  Lanes result = sine.where((quadrant & 1).equals(0.0), cosine);
  result = result.where((quadrant & 2).equals(0.0), -result);
  return quarterTurns ? result : result.unless(x.equals(0.0), x);
}

Lanes arcTangent(const Lanes &y, const Lanes &x) {
  Lanes across = x.abs(), up = y.abs(), isSteep = up > across;
  Lanes slope = across.where(isSteep, up) / up.where(isSteep, across);
  Lanes one = x.with(1.0);
  slope = slope.unless(up.equals(across), one.unless(up.equals(0.0), 0.0));

  // Turning by pi / 4 leaves a slope of at most tan(pi / 8), where each term of
  // the Taylor series gains 2.5 bits.
  Lanes isTurned = slope > std::numbers::sqrt2 - 1;
  slope = slope.unless(isTurned, (slope - one) / (slope + one));
  SmallVector<double> taylor;
  for (int k = 1; k <= (x.isDouble() ? 41 : 19); k += 2)
    taylor.push_back(1.0 / k);
  Lanes result = (-(slope * slope))
                     .evaluate(taylor)
                     .multiplyAdd(slope, x.with(pi / 4).where(isTurned, 0.0));

  result = result.unless(isSteep, x.with(pi / 2) - result);
  return result.unless(one.withSignOf(x) < 0.0, x.with(pi) - result)
      .withSignOf(y);
}

} // namespace nn
