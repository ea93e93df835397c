// MLIR's polynomials serve for exp, log, tanh and erf. The functions here cover
// what those lack, in terms of them, so that generated code calls no library.

#include "Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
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
  MathEmitter(Operation *op, const Isa &isa) : Emitter(op->getLoc(), isa) {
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

  /// Fused where the CPU can, and never a call to fma().
  Value multiplyAdd(math::FmaOp fma) {
    return op<LLVM::FMulAddOp>(fma.getA(), fma.getB(), fma.getC());
  }

private:
  Value like(Value x, double value) {
    TypedAttr number = getFloatAttr(getElementTypeOrSelf(x), value);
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
static void expandEach(func::FuncOp function, const Isa &isa,
                       function_ref<Value(MathEmitter &, Operation *)> expand) {
  function.walk([&](Operation *op) {
    if (!llvm::isa<math::MathDialect>(op->getDialect()))
      return;
    MathEmitter b(op, isa);
    if (Value result = expand(b, op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    }
  });
}

static Value expandFunction(MathEmitter &b, Operation *op) {
  Value x = op->getOperand(0);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::LogOp) { return b.log(x); })
      .Case([&](math::SinOp) { return b.sine(x, 0); })
      .Case([&](math::CosOp) { return b.sine(x, 0.25); })
      .Case([&](math::PowFOp pow) { return b.power(x, pow.getRhs()); })
      .Default(Value());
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

static void applyToMathOps(func::FuncOp function,
                           const FrozenRewritePatternSet &patterns) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<math::MathDialect>(op->getDialect()))
      ops.push_back(op);
  });
  (void)applyOpPatternsGreedily(
      ops, patterns,
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

namespace {
struct CPUExpandMath : nn::impl::CPUExpandMathBase<CPUExpandMath> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained(
          {"math.exp", "math.log", "math.tanh", "math.erf"}, name);
    });
    FrozenRewritePatternSet polynomials(std::move(patterns));
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      const Isa *isa = getIsa(function);
      if (!isa)
        continue;
      expandEach(function, *isa, expandFunction);
      applyToMathOps(function, polynomials);
      if (!isa->hasRounding)
        expandEach(function, *isa, expandRounding);
      expandEach(function, *isa, expandFma);
    }
  }
};
} // namespace
