// Replaces each op for which a target has no instruction. The exact ones are
// here.

#include "ExpandMath.h"

#include "Lanes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

/// Adding 2^23 to a smaller float32 leaves no bits for its fraction.
static Lanes roundToEven(const Lanes &x) {
  double shift = x.isDouble() ? 0x1p52 : 0x1p23;
  Lanes size = x.abs();
  return (size + shift - shift).withSignOf(x).where(size < shift, x);
}

static Lanes roundTowards(const Lanes &x, double direction) {
  Lanes nearest = roundToEven(x);
  Lanes fellShort = direction > 0 ? nearest < x : nearest > x;
  return nearest.unless(fellShort, nearest + direction).withSignOf(x);
}

/// Squares and multiplies, for each bit of the exponent.
static Value integerPower(const Lanes &x, const Lanes &y) {
  MathBuilder &b = x.getBuilder();
  return b
      .loop(getElementTypeOrSelf(x).getIntOrFloatBitWidth(), {x.with(1), x, y},
            [&](Value, const MathBuilder::Values &state) {
              Lanes result(b, state[0]), base(b, state[1]), rest(b, state[2]);
              Lanes isOdd = rest.to<arith::TruncIOp>(b.getI1Type());
              return MathBuilder::Values{result * base.where(isOdd, 1),
                                         base * base, rest >> 1};
            })
      .front();
}

namespace {
struct Division {
  Lanes rest, subtrahend;
};
} // namespace

/// Takes `step` in each lane for as long as `goesOn` holds there.
static Division repeatInLanes(const Division &initial,
                              function_ref<Lanes(const Division &)> goesOn,
                              function_ref<Division(const Division &)> step) {
  MathBuilder &b = initial.rest.getBuilder();
  auto read = [&](ValueRange values) {
    return Division{{b, values[0]}, {b, values[1]}};
  };
  MathBuilder::Values values{initial.rest, initial.subtrahend};
  auto loop = scf::WhileOp::create(b, ValueRange(values).getTypes(), values,
                                   nullptr, nullptr);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(b, goesOn(read(loop.getBeforeArguments())).any(),
                           loop.getBeforeArguments());
  b.setInsertionPointToEnd(loop.getAfterBody());
  Division last = read(loop.getAfterArguments()), next = step(last);
  Lanes moves = goesOn(last);
  scf::YieldOp::create(
      b, ValueRange{next.rest.where(moves, last.rest),
                    next.subtrahend.where(moves, last.subtrahend)});
  return read(loop.getResults());
}

/// C's fmod, by binary long division, each step of which is exact.
static Lanes exactRemainder(const Lanes &x, const Lanes &y) {
  Lanes divisor = y.abs();
  Lanes isDefined = (x.abs() < INFINITY) & (divisor > 0.0);
  Division aligned = repeatInLanes(
      {x.abs().where(isDefined, NAN), divisor},
      [](const Division &at) { return at.subtrahend * 2.0 <= at.rest; },
      [](const Division &at) {
        return Division{at.rest, at.subtrahend * 2.0};
      });
  Division done = repeatInLanes(
      aligned, [&](const Division &at) { return at.rest >= divisor; },
      [](const Division &at) {
        return Division{
            at.rest.unless(at.rest >= at.subtrahend, at.rest - at.subtrahend),
            at.subtrahend * 0.5};
      });
  return done.rest.withSignOf(x);
}

/// From float16, whose exponent's bias is 112 less than that of float32.
static Lanes widenHalf(const Lanes &x) {
  MathBuilder &b = x.getBuilder();
  Lanes bits = x.reinterpret().to<arith::ExtSIOp>(b.getI32Type());
  Lanes size = bits & 0x7fff;
  Lanes bias = bits.with(112 << 23).where(size < 0x7c00, 224 << 23);
  Lanes tiny = size.to<arith::SIToFPOp>(b.getF32Type()) * 0x1p-24;
  return tiny.where(size < 0x400, ((size << 13) + bias).reinterpret())
      .withSignOf(bits.reinterpret());
}

/// From float32 to the nearest float16, with ties to even.
static Lanes narrowToHalf(const Lanes &x) {
  Lanes size = x.abs(), bits = size.reinterpret();
  Lanes normal = (bits + (0xfff - (112 << 23)) + ((bits >> 13) & 1)) >> 13;
  // The last place of 0.5 is worth as much as that of a tiny float16.
  Lanes tiny = (size + 0.5).reinterpret() & 0x7ff;
  Lanes result = tiny.where(size < 0x1p-14, normal)
                     .unless(size >= 0x1p16, 0x7c00)
                     .unless(size.isNaN(), 0x7e00);
  return (result | ((x.reinterpret() >> 16) & 0x8000))
      .to<arith::TruncIOp>(x.getBuilder().getI16Type())
      .reinterpret();
}

/// Replaces each op for which `expand` of it and its first operand gives a
/// value.
static void expandEach(Operation *function,
                       Value (*expand)(Operation *, const Lanes &)) {
  function->walk([&](Operation *op) {
    if (!isa<math::MathDialect>(op->getDialect()) &&
        !isa<arith::RemFOp, arith::ExtFOp, arith::TruncFOp>(op))
      return;
    MathBuilder b(op);
    if (Value result = expand(op, {b, op->getOperand(0)})) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
}

static bool isHalf(Value x) { return getElementTypeOrSelf(x).isF16(); }

static Value expandFunction(Operation *op, const Lanes &x) {
  Lanes y = x.with(op->getOperands().back());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return exponential(x); })
      .Case([&](math::LogOp) { return logarithm(x); })
      .Case([&](math::TanhOp) { return hyperbolicTangent(x); })
      .Case([&](math::ErfOp) { return errorFunction(x); })
      .Case([&](math::SinOp) { return sine(x, 0); })
      .Case([&](math::CosOp) { return sine(x, 1); })
      .Case([&](math::PowFOp) { return power(x, y); })
      .Case([&](math::IPowIOp) { return integerPower(x, y); })
      .Case([&](math::Atan2Op) { return arcTangent(x, y); })
      .Case([&](arith::RemFOp) { return exactRemainder(x, y); })
      .Default(Value());
}

static Value expandHalfConversion(Operation *op, const Lanes &x) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ExtFOp widen) -> Value {
        if (!isHalf(x))
          return {};
        Lanes single = widenHalf(x);
        return x.with(widen.getResult()).isDouble() ? single.toDouble()
                                                    : single;
      })
      .Case([&](arith::TruncFOp narrow) -> Value {
        if (!isHalf(narrow))
          return {};
        Type single = x.getBuilder().getF32Type();
        return narrowToHalf(x.isDouble() ? x.to<arith::TruncFOp>(single) : x);
      })
      .Default(Value());
}

static Value expandRounding(Operation *op, const Lanes &x) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::RoundEvenOp) { return roundToEven(x); })
      .Case([&](math::FloorOp) { return roundTowards(x, -1); })
      .Case([&](math::CeilOp) { return roundTowards(x, 1); })
      .Default(Value());
}

/// Fused where the target can, and never a call to fma().
static Value expandFma(Operation *op, const Lanes &x) {
  auto fma = dyn_cast<math::FmaOp>(op);
  return fma ? x.apply<LLVM::FMulAddOp>(Value(fma.getB()), Value(fma.getC()))
             : Value();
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

void nn::expandHalfRounding(Operation *function) {
  expandEach(function, [](Operation *op, const Lanes &x) {
    return isa<arith::TruncFOp>(op) ? expandHalfConversion(op, x) : Value();
  });
}

void nn::expandTanh(Operation *function) {
  RewritePatternSet polynomial(function->getContext());
  populateMathPolynomialApproximationPatterns(
      polynomial, [](StringRef name) { return name == "math.tanh"; });
  applyToMathOps(function, std::move(polynomial));
}

void nn::expandMath(Operation *function, MathInstructions target) {
  RewritePatternSet polynomials(function->getContext());
  populateMathPolynomialApproximationPatterns(polynomials, [](StringRef name) {
    return llvm::is_contained({"math.log", "math.tanh"}, name);
  });
  expandEach(function, expandFunction);
  applyToMathOps(function, std::move(polynomials));
  if (!target.hasHalfConversions)
    expandEach(function, expandHalfConversion);
  if (!target.hasRounding)
    expandEach(function, expandRounding);
  expandEach(function, expandFma);
}
