#include "Lowering.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace nn;

namespace {
/// The scalar code of each elementwise op, on the elements `x` and `y`.
struct Formulas {
  LinalgBuilder &b;
  Value x, y;

  template <typename Op>
  Value unary() {
    return b.op<Op>(x);
  }
  template <typename Op>
  Value binary() {
    return b.op<Op>(x, y);
  }
  Value times(Value a, Value c) { return b.op<arith::MulFOp>(a, c); }
  Value times(Value a, double c) { return times(a, b.like(a, c)); }
  Value plus(Value a, double c) { return b.op<arith::AddFOp>(a, b.like(a, c)); }
  Value inverse(Value a) { return b.op<arith::DivFOp>(b.like(a, 1), a); }
  Value whereNegative(Value replacement) {
    return b.op<arith::SelectOp>(
        b.op<arith::CmpFOp>(arith::CmpFPredicate::OLT, x, b.like(x, 0)),
        replacement, x);
  }

  Value operator()(AddOp) { return binary<arith::AddFOp>(); }
  Value operator()(SubOp) { return binary<arith::SubFOp>(); }
  Value operator()(MulOp) { return binary<arith::MulFOp>(); }
  Value operator()(DivOp) { return binary<arith::DivFOp>(); }
  Value operator()(MaxOp) { return binary<arith::MaximumFOp>(); }
  Value operator()(MinOp) { return binary<arith::MinimumFOp>(); }
  Value operator()(PowOp) { return binary<math::PowFOp>(); }
  Value operator()(PReluOp) { return whereNegative(times(x, y)); }
  Value operator()(AbsOp) { return unary<math::AbsFOp>(); }
  Value operator()(NegOp) { return unary<arith::NegFOp>(); }
  Value operator()(FloorOp) { return unary<math::FloorOp>(); }
  Value operator()(CeilOp) { return unary<math::CeilOp>(); }
  Value operator()(RoundOp) { return unary<math::RoundEvenOp>(); }
  Value operator()(SqrtOp) { return unary<math::SqrtOp>(); }
  Value operator()(RsqrtOp) { return inverse(unary<math::SqrtOp>()); }
  Value operator()(ExpOp) { return unary<math::ExpOp>(); }
  Value operator()(LogOp) { return unary<math::LogOp>(); }
  Value operator()(SinOp) { return unary<math::SinOp>(); }
  Value operator()(CosOp) { return unary<math::CosOp>(); }
  Value operator()(TanhOp) { return unary<math::TanhOp>(); }
  Value operator()(EluOp) {
    return whereNegative(plus(unary<math::ExpOp>(), -1));
  }
  Value operator()(SigmoidOp) {
    return inverse(plus(b.op<math::ExpOp>(unary<arith::NegFOp>()), 1));
  }
  Value operator()(HardSwishOp) {
    return times(times(x, 1.0 / 6), b.clamp(plus(x, 3), 0, 6));
  }
  Value operator()(GeluOp op) {
    Value erf;
    if (op.getApproximate()) {
      Value cubic = times(x, plus(times(times(x, x), 0.044715), 1));
      erf = b.op<math::TanhOp>(times(cubic, std::sqrt(2 / std::numbers::pi)));
    } else {
      erf = b.op<math::ErfOp>(times(x, 1 / std::numbers::sqrt2));
    }
    return times(times(x, 0.5), plus(erf, 1));
  }
  Value operator()(ClampOp op) {
    return b.clamp(x, op.getMin().convertToFloat(),
                   op.getMax().convertToFloat());
  }
};
} // namespace

Value nn::lowerElementwise(LinalgBuilder &b, Operation *operation) {
  auto lower = [&](auto op) {
    return b.map(op.getType(), op->getOperands(), [&](ValueRange elements) {
      Value result = Formulas{b, elements.front(), elements.back()}(op);
      if (auto clamped = dyn_cast<ActivationOp>(operation))
        result = b.activate(result, clamped.getActivation());
      return result;
    });
  };
  return TypeSwitch<Operation *, Value>(operation)
      .Case<AddOp, SubOp, MulOp, DivOp, MaxOp, MinOp, PowOp, PReluOp, AbsOp,
            NegOp, FloorOp, CeilOp, RoundOp, SqrtOp, RsqrtOp, ExpOp, LogOp,
            SinOp, CosOp, TanhOp, EluOp, SigmoidOp, HardSwishOp, GeluOp,
            ClampOp>(lower)
      .Default(Value());
}
