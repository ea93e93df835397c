// MLIR's polynomials serve for exp, log, tanh and erf. The functions here cover
// what those lack, in terms of them, so that generated code calls no library.

#include "KernelLibrary.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nn/CodeGen/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace nn {
#define GEN_PASS_DEF_CPUEXPANDMATH
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn::cpu;
using Is = arith::CmpFPredicate;

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

namespace {
class MathEmitter : Emitter {
public:
  MathEmitter(Operation *op, const Isa &isa, Globals &globals)
      : Emitter(op->getLoc(), isa, globals) {
    setInsertionPoint(op);
  }

  /// Adding 2^23 to a smaller float32 leaves no bits for its fraction.
  Value roundToEven(Value x) {
    auto type = cast<FloatType>(getElementTypeOrSelf(x));
    Value shift = like(x, std::ldexp(1.0, type.getFPMantissaWidth() - 1));
    Value size = op<math::AbsFOp>(x);
    Value rounded = op<arith::SubFOp>(op<arith::AddFOp>(size, shift), shift);
    return where(op<arith::CmpFOp>(Is::OLT, size, shift),
                 op<math::CopySignOp>(rounded, x), x);
  }

  Value roundTowards(Value x, int direction) {
    Value nearest = roundToEven(x);
    Value fellShort =
        op<arith::CmpFOp>(direction > 0 ? Is::OLT : Is::OGT, nearest, x);
    Value stepped = op<arith::AddFOp>(nearest, like(x, direction));
    return op<math::CopySignOp>(where(fellShort, stepped, nearest), x);
  }

  /// 2^n * e^r for a whole n and a small r, to within 3e-7. What would be a
  /// denormal is zero.
  Value exponential(Value x) {
    // Beside 1.5 * 2^23 a float's last bit is worth 1.
    Value shift = like(x, 0x1.8p23);
    Value shifted = op<math::FmaOp>(x, like(x, std::numbers::log2e), shift);
    Value n = op<arith::SubFOp>(shifted, shift);
    // The first part of ln 2 is short enough to multiply exactly.
    constexpr double leading = 0.693359375;
    Value r = op<math::FmaOp>(n, like(x, -leading), x);
    r = op<math::FmaOp>(n, like(x, leading - std::numbers::ln2), r);
    Value power = evaluate(r, {1, 0.999999707, 0.499991483, 0.166676376,
                               0.0418980979, 0.00829028367});

    Type integers = withElement(x.getType(), getI32Type());
    Value exponent = op<arith::BitcastOp>(integers, shifted);
    exponent = op<arith::ShLIOp>(exponent, bitsLike(exponent, 23));
    Value result = op<arith::BitcastOp>(
        x.getType(),
        op<arith::AddIOp>(op<arith::BitcastOp>(integers, power), exponent));
    result = where(compare(x, Is::OLT, -87.3365), like(x, 0), result);
    return where(compare(x, Is::OLE, 88.7228), result, times(x, INFINITY));
  }

  /// A ratio of polynomials, fitted to within 4e-7 of the true value. It is
  /// exactly 1 for large arguments.
  Value errorFunction(Value x) {
    auto bound = [&](Value value, double limit) {
      value = where(compare(value, Is::OGT, limit), like(x, limit), value);
      return where(compare(value, Is::OLT, -limit), like(x, -limit), value);
    };
    x = bound(x, 4.5);
    Value square = op<arith::MulFOp>(x, x);
    Value above = op<arith::MulFOp>(
        x, evaluate(square, {1.12837915, 0.19040694, 0.0527487908,
                             0.00376563862, 0.000284883443, 2.05008666e-06}));
    Value below = evaluate(square, {1, 0.502076498, 0.114109312, 0.0149692598,
                                    0.00116254119, 3.80917462e-05});
    return bound(op<arith::DivFOp>(above, below), 1);
  }

  /// The polynomial takes denormals for the least normal number.
  Value log(Value x) {
    constexpr int shift = 24;
    Value isTiny = compare(x, Is::OLT, std::numeric_limits<float>::min());
    Value result = op<math::LogOp>(where(isTiny, times(x, 1 << shift), x));
    Value corrected =
        op<arith::SubFOp>(result, like(x, shift * std::numbers::ln2));
    return where(isTiny, corrected, result);
  }

  /// sin(x + 2 pi phase). The angle is reduced in float64, which is accurate
  /// for |x| up to about 10^9.
  Value sine(Value x, double phase) {
    Value turns = op<arith::ExtFOp>(withElement(x.getType(), getF64Type()), x);
    turns = times(turns, std::numbers::inv_pi / 2);
    turns = op<arith::AddFOp>(turns, like(turns, phase));
    turns = op<arith::SubFOp>(turns, op<math::RoundEvenOp>(turns));
    Value half = op<math::CopySignOp>(like(turns, 0.5), turns);
    Value isBeyondPeak = compare(op<math::AbsFOp>(turns), Is::OGT, 0.25);
    turns = where(isBeyondPeak, op<arith::SubFOp>(half, turns), turns);
    Value angle =
        op<arith::TruncFOp>(x.getType(), times(turns, 2 * std::numbers::pi));

    // The Taylor series up to angle^13, from its last term.
    Value square = op<arith::MulFOp>(angle, angle);
    Value one = like(x, 1), series = one;
    for (int n = 13; n > 1; n -= 2)
      series =
          op<math::FmaOp>(times(square, -1.0 / (n * (n - 1))), series, one);
    return op<arith::MulFOp>(angle, series);
  }

  /// With the special cases of C's pow.
  Value power(Value x, Value y) {
    Value size = op<math::AbsFOp>(x);
    Value result = op<math::ExpOp>(op<arith::MulFOp>(y, log(size)));
    result = where(compare(size, Is::OEQ, 1), size, result);
    Value isWhole = op<arith::CmpFOp>(Is::OEQ, op<math::RoundEvenOp>(y), y);
    Value half = times(y, 0.5);
    Value isOdd = op<arith::AndIOp>(
        isWhole, op<arith::CmpFOp>(Is::ONE, op<math::RoundEvenOp>(half), half));
    result = where(isOdd, op<math::CopySignOp>(result, x), result);
    Value isFinite = compare(size, Is::OLT, INFINITY);
    Value needsWhole = op<arith::AndIOp>(compare(x, Is::OLT, 0), isFinite);
    result = where(needsWhole, where(isWhole, result, like(x, NAN)), result);
    Value isZerothPower = compare(y, Is::OEQ, 0);
    return where(isZerothPower, like(x, 1), result);
  }

  /// Squares and multiplies, for each bit of the exponent.
  Value integerPower(Value x, Value y) {
    Value one = bitsLike(x, 1);
    return loop(0, getElementTypeOrSelf(x).getIntOrFloatBitWidth(), {one, x, y},
                [&](const Index &, const Values &state) {
                  Value result = state[0], base = state[1], rest = state[2];
                  Value isOdd = op<arith::TruncIOp>(
                      withElement(x.getType(), getI1Type()), rest);
                  return Values{
                      op<arith::MulIOp>(result, where(isOdd, base, one)),
                      op<arith::MulIOp>(base, base),
                      op<arith::ShRUIOp>(rest, one)};
                })
        .front();
  }

  /// C's fmodf, by long division. A digit has 28 bits, so each step is exact in
  /// float64, and ten of them span the range of float32.
  Value remainder(Value x, Value y) {
    constexpr int digitBits = 28, digits = 10;
    Type wide = withElement(x.getType(), getF64Type());
    Value size = op<math::AbsFOp>(y);
    Value dividend = op<arith::ExtFOp>(wide, op<math::AbsFOp>(x));
    Value top = times(op<arith::ExtFOp>(wide, size),
                      std::ldexp(1.0, digitBits * (digits - 1)));
    Value rest =
        loop(0, digits, {dividend, top}, [&](const Index &, const Values &at) {
          Value digit = op<math::FloorOp>(op<arith::DivFOp>(at[0], at[1]));
          return Values{
              op<arith::SubFOp>(at[0], op<arith::MulFOp>(digit, at[1])),
              times(at[1], std::ldexp(1.0, -digitBits))};
        }).front();
    rest = op<math::CopySignOp>(op<arith::TruncFOp>(x.getType(), rest), x);
    return where(op<arith::CmpFOp>(Is::OLT, op<math::AbsFOp>(x), size), x,
                 rest);
  }

  /// With the special cases of C's atan2.
  Value angle(Value y, Value x) {
    using std::numbers::pi;
    Value across = op<math::AbsFOp>(x), up = op<math::AbsFOp>(y);
    Value isSteep = op<arith::CmpFOp>(Is::OGT, up, across);
    Value slope = op<arith::DivFOp>(where(isSteep, across, up),
                                    where(isSteep, up, across));
    Value one = like(x, 1), zero = like(x, 0);
    slope = where(op<arith::CmpFOp>(Is::OEQ, up, across),
                  where(compare(up, Is::OEQ, 0), zero, one), slope);

    // Turning by pi / 4 leaves a slope of at most tan(pi / 8), where each term
    // of the Taylor series gains 2.5 bits.
    Value isTurned = compare(slope, Is::OGT, std::numbers::sqrt2 - 1);
    Value turned = op<arith::DivFOp>(op<arith::SubFOp>(slope, one),
                                     op<arith::AddFOp>(slope, one));
    slope = where(isTurned, turned, slope);
    Value square = op<arith::NegFOp>(op<arith::MulFOp>(slope, slope));
    Value series = zero;
    for (int n = getElementTypeOrSelf(x).isF64() ? 41 : 19; n > 0; n -= 2)
      series = op<math::FmaOp>(series, square, like(x, 1.0 / n));
    Value result =
        op<math::FmaOp>(series, slope, where(isTurned, like(x, pi / 4), zero));

    result = where(isSteep, op<arith::SubFOp>(like(x, pi / 2), result), result);
    Value isLeft = compare(op<math::CopySignOp>(one, x), Is::OLT, 0);
    result = where(isLeft, op<arith::SubFOp>(like(x, pi), result), result);
    return op<math::CopySignOp>(result, y);
  }

  /// From float16, whose exponent's bias is 112 less than that of float32.
  Value widenHalf(Value x, Type target) {
    Type words = withElement(x.getType(), getI32Type());
    Type floats = withElement(x.getType(), getF32Type());
    Value bits = op<arith::ExtSIOp>(
        words, op<arith::BitcastOp>(withElement(words, getI16Type()), x));
    Value size = op<arith::AndIOp>(bits, bitsLike(bits, 0x7fff));
    Value bias = where(isBelow(size, 0x7c00), bitsLike(bits, 112 << 23),
                       bitsLike(bits, 224 << 23));
    Value normal = op<arith::BitcastOp>(
        floats,
        op<arith::AddIOp>(op<arith::ShLIOp>(size, bitsLike(bits, 13)), bias));
    Value tiny = times(op<arith::SIToFPOp>(floats, size), 0x1p-24);
    Value result =
        op<math::CopySignOp>(where(isBelow(size, 0x400), tiny, normal),
                             op<arith::BitcastOp>(floats, bits));
    return target == floats ? result : op<arith::ExtFOp>(target, result);
  }

  /// To the nearest float16, with ties to even.
  Value narrowToHalf(Value x) {
    if (getElementTypeOrSelf(x).isF64())
      x = op<arith::TruncFOp>(withElement(x.getType(), getF32Type()), x);
    Type words = withElement(x.getType(), getI32Type());
    Value size = op<math::AbsFOp>(x), bits = op<arith::BitcastOp>(words, size);
    auto shifted = [&](Value value, int amount) {
      return op<arith::ShRUIOp>(value, bitsLike(bits, amount));
    };
    Value isOdd = op<arith::AndIOp>(shifted(bits, 13), bitsLike(bits, 1));
    Value rebiased =
        op<arith::AddIOp>(bits, bitsLike(bits, 0xfff - (112 << 23)));
    Value result = shifted(op<arith::AddIOp>(rebiased, isOdd), 13);
    // The last place of 0.5 is worth as much as that of a tiny float16.
    Value tiny = op<arith::AndIOp>(
        op<arith::BitcastOp>(words, op<arith::AddFOp>(size, like(x, 0.5))),
        bitsLike(bits, 0x7ff));
    result = where(compare(size, Is::OLT, 0x1p-14), tiny, result);
    result =
        where(compare(size, Is::OGE, 0x1p16), bitsLike(bits, 0x7c00), result);
    result = where(compare(size, Is::UNO, 0), bitsLike(bits, 0x7e00), result);
    Value sign = op<arith::AndIOp>(shifted(op<arith::BitcastOp>(words, x), 16),
                                   bitsLike(bits, 0x8000));
    return op<arith::BitcastOp>(
        withElement(words, getF16Type()),
        op<arith::TruncIOp>(withElement(words, getI16Type()),
                            op<arith::OrIOp>(result, sign)));
  }

  /// Fused where the CPU can, and never a call to fma().
  Value multiplyAdd(math::FmaOp fma) {
    return op<LLVM::FMulAddOp>(fma.getA(), fma.getB(), fma.getC());
  }

private:
  /// The constant term comes first.
  Value evaluate(Value x, ArrayRef<double> coefficients) {
    Value sum = like(x, coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = op<math::FmaOp>(sum, x, like(x, coefficient));
    return sum;
  }
  Value like(Value x, double value) {
    return constantLike(x, getFloatAttr(getElementTypeOrSelf(x), value));
  }
  Value bitsLike(Value x, int64_t value) {
    return constantLike(x, getIntegerAttr(getElementTypeOrSelf(x), value));
  }
  Value isBelow(Value x, int64_t c) {
    return op<arith::CmpIOp>(arith::CmpIPredicate::slt, x, bitsLike(x, c));
  }
  Value constantLike(Value x, TypedAttr number) {
    if (auto vector = dyn_cast<VectorType>(x.getType()))
      number = DenseElementsAttr::get(vector, number);
    return op<arith::ConstantOp>(number);
  }
  Value times(Value x, double c) { return op<arith::MulFOp>(x, like(x, c)); }
  Value compare(Value x, Is predicate, double c) {
    return op<arith::CmpFOp>(predicate, x, like(x, c));
  }
  Value where(Value condition, Value a, Value b) {
    return op<arith::SelectOp>(condition, a, b);
  }
};
} // namespace

/// Replaces each op for which `expand` gives a value.
static void expandEach(Operation *function, const Isa &isa,
                       function_ref<Value(MathEmitter &, Operation *)> expand) {
  function->walk([&](Operation *op) {
    if (!llvm::isa<math::MathDialect>(op->getDialect()) &&
        !llvm::isa<arith::RemFOp, arith::ExtFOp, arith::TruncFOp>(op))
      return;
    Globals globals{function->getParentOfType<ModuleOp>()};
    MathEmitter b(op, isa, globals);
    if (Value result = expand(b, op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
}

static bool isHalf(Value x) { return getElementTypeOrSelf(x).isF16(); }

static Value expandFunction(MathEmitter &b, Operation *op) {
  Value x = op->getOperand(0);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::LogOp) { return b.log(x); })
      .Case([&](math::ErfOp) { return b.errorFunction(x); })
      .Case([&](math::SinOp) { return b.sine(x, 0); })
      .Case([&](math::CosOp) { return b.sine(x, 0.25); })
      .Case([&](math::PowFOp pow) { return b.power(x, pow.getRhs()); })
      .Case([&](math::IPowIOp pow) { return b.integerPower(x, pow.getRhs()); })
      .Case([&](math::Atan2Op atan) { return b.angle(x, atan.getRhs()); })
      .Case([&](arith::RemFOp rem) { return b.remainder(x, rem.getRhs()); })
      .Case([&](arith::ExtFOp widen) {
        return isHalf(x) ? b.widenHalf(x, widen.getType()) : Value();
      })
      .Case([&](arith::TruncFOp narrow) {
        return isHalf(narrow) ? b.narrowToHalf(x) : Value();
      })
      .Default(Value());
}

/// Apart from the other functions, some of which are built on it.
static Value expandExponential(MathEmitter &b, Operation *op) {
  return isa<math::ExpOp>(op) ? b.exponential(op->getOperand(0)) : Value();
}

static Value expandRounding(MathEmitter &b, Operation *op) {
  Value x = op->getOperand(0);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::RoundEvenOp) { return b.roundToEven(x); })
      .Case([&](math::FloorOp) { return b.roundTowards(x, -1); })
      .Case([&](math::CeilOp) { return b.roundTowards(x, 1); })
      .Default(Value());
}

static Value expandFma(MathEmitter &b, Operation *op) {
  auto fma = dyn_cast<math::FmaOp>(op);
  return fma ? b.multiplyAdd(fma) : Value();
}

static void applyToMathOps(Operation *function,
                           const FrozenRewritePatternSet &patterns) {
  SmallVector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (isa<math::MathDialect>(op->getDialect()))
      ops.push_back(op);
  });
  (void)applyOpPatternsGreedily(
      ops, patterns,
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

void nn::cpu::expandMath(Operation *function, const Isa &isa) {
  RewritePatternSet polynomials(function->getContext());
  populateMathPolynomialApproximationPatterns(polynomials, [](StringRef name) {
    return llvm::is_contained({"math.log", "math.tanh"}, name);
  });
  expandEach(function, isa, expandFunction);
  expandEach(function, isa, expandExponential);
  applyToMathOps(function, std::move(polynomials));
  if (!isa.hasRounding)
    expandEach(function, isa, expandRounding);
  expandEach(function, isa, expandFma);
}

namespace {
struct CPUExpandMath : nn::impl::CPUExpandMathBase<CPUExpandMath> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (const Isa *isa = getIsa(function))
        expandMath(function, *isa);
  }
};
} // namespace
