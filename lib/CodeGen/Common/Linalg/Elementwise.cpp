#include "Lowering.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <numbers>

using namespace mlir;
using namespace nn;

namespace {
/// The scalar code of each elementwise op, on the elements `x` and `y`.
struct ScalarLowering {
  LinalgBuilder &b;
  Arithmetic numbers;
  ValueRange elements;
  Value x = elements.front(), y = elements.back();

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
    return b.select(isNegative(x), replacement, x);
  }

  Value isNegative(Value a) {
    return numbers.compare(a, Comparison::Less, b.like(a, 0));
  }
  /// `shift` by `y`, where that is less than the width.
  template <typename Op>
  Value shiftOut() {
    Value width = b.like(y, y.getType().getIntOrFloatBitWidth());
    Value fits = b.op<arith::CmpIOp>(arith::CmpIPredicate::ult, y, width);
    Value zero = b.like(x, 0);
    return b.select(fits, b.op<Op>(x, b.select(fits, y, zero)), zero);
  }

  Value operator()(AddOp) { return numbers.combine(Reduction::Sum, x, y); }
  Value operator()(SubOp) { return numbers.subtract(x, y); }
  Value operator()(MulOp) { return numbers.combine(Reduction::Product, x, y); }
  Value operator()(DivOp) { return numbers.divide(x, y); }
  Value operator()(RemOp) { return numbers.remainder(x, y); }
  Value operator()(MaxOp) { return numbers.combine(Reduction::Max, x, y); }
  Value operator()(MinOp) { return numbers.combine(Reduction::Min, x, y); }
  Value operator()(PowOp) {
    if (numbers.isFloat())
      return binary<math::PowFOp>();
    Value exceedsOne = b.op<arith::CmpIOp>(arith::CmpIPredicate::ne,
                                           unary<math::AbsIOp>(), b.like(x, 1));
    return b.select(b.op<arith::AndIOp>(isNegative(y), exceedsOne),
                    b.like(x, 0), binary<math::IPowIOp>());
  }
  Value operator()(Atan2Op) { return binary<math::Atan2Op>(); }
  Value operator()(AndOp) { return binary<arith::AndIOp>(); }
  Value operator()(OrOp) { return binary<arith::OrIOp>(); }
  Value operator()(XorOp) { return binary<arith::XOrIOp>(); }
  Value operator()(ShiftLeftOp) { return shiftOut<arith::ShLIOp>(); }
  Value operator()(ShiftRightOp) {
    if (!numbers.isSigned())
      return shiftOut<arith::ShRUIOp>();
    Value most = b.like(y, y.getType().getIntOrFloatBitWidth() - 1);
    return b.op<arith::ShRSIOp>(x, b.op<arith::MinUIOp>(y, most));
  }
  Value operator()(CompareOp op) {
    return numbers.compare(x, op.getComparison(), y);
  }
  Value operator()(SelectOp) { return b.select(x, elements[1], y); }
  Value operator()(CastOp op) { return numbers.convert(x, elementTypeOf(op)); }
  Value operator()(BitcastOp op) {
    return b.createOrFold<arith::BitcastOp>(getStorageType(elementTypeOf(op)),
                                            x);
  }
  Value operator()(PReluOp) { return whereNegative(times(x, y)); }
  Value operator()(AbsOp) {
    if (numbers.isFloat())
      return unary<math::AbsFOp>();
    return numbers.isSigned() ? unary<math::AbsIOp>() : x;
  }
  Value operator()(NegOp) {
    return numbers.isFloat() ? unary<arith::NegFOp>()
                             : numbers.subtract(b.like(x, 0), x);
  }
  Value operator()(FloorOp) { return unary<math::FloorOp>(); }
  Value operator()(CeilOp) { return unary<math::CeilOp>(); }
  Value operator()(RoundOp) { return unary<math::RoundEvenOp>(); }
  Value operator()(SqrtOp) { return unary<math::SqrtOp>(); }
  Value operator()(RsqrtOp) { return inverse(unary<math::SqrtOp>()); }
  Value operator()(ExpOp) { return unary<math::ExpOp>(); }
  Value operator()(LogOp) { return unary<math::LogOp>(); }
  Value operator()(SinOp) { return unary<math::SinOp>(); }
  Value operator()(CosOp) { return unary<math::CosOp>(); }
  Value operator()(ErfOp) { return unary<math::ErfOp>(); }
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
      // In the order in which exporters write it, so that it rounds the same.
      Value cubic =
          b.op<arith::AddFOp>(x, times(x, times(x, times(x, 0.044715))));
      erf = b.op<math::TanhOp>(times(cubic, std::sqrt(2 / std::numbers::pi)));
    } else {
      erf = b.op<math::ErfOp>(times(x, 1 / std::numbers::sqrt2));
    }
    return times(times(x, 0.5), plus(erf, 1));
  }
  Value operator()(SaturateOp op) {
    // This rounds to the same. LLVM would make two instructions of a zero's
    // maximum.
    Value least = b.like(x, op.getMin() == 0 ? -0.25 : op.getMin());
    x = b.select(b.op<arith::CmpFOp>(arith::CmpFPredicate::OGT, x, least), x,
                 least);
    // Beside 1.5 * 2^23 a float's last bit is worth 1, so the sum is rounded
    // and its low bits are the integer. Those compare on more of a core's
    // units.
    constexpr float shift = 0x1.8p23F;
    Value bits = b.op<arith::BitcastOp>(b.getI32Type(), plus(x, shift));
    bits = b.op<arith::MinSIOp>(
        bits, b.like(bits, std::bit_cast<int32_t>(shift) + op.getMax()));
    if (elementTypeOf(op).isInteger(16))
      return b.op<arith::TruncIOp>(b.getI16Type(), bits);
    return b.op<arith::SubIOp>(bits,
                               b.like(bits, std::bit_cast<int32_t>(shift)));
  }
  Value operator()(NearestOp) { return b.op<LLVM::LrintOp>(b.getI32Type(), x); }
  Value operator()(ClampOp op) {
    return numbers.clamp(x, op.getMin().convertToFloat(),
                         op.getMax().convertToFloat());
  }
};
} // namespace

void nn::attachElementwiseLowerings(MLIRContext &context) {
  attachLowering(
      context, []<typename Op>
        requires std::invocable<ScalarLowering, Op>
      (LinalgBuilder & b, Op op) {
        return b.map(op.getType(), op->getOperands(), [&](ValueRange elements) {
          Arithmetic numbers(b, elementTypeOf(op->getOperands().back()));
          Value result = ScalarLowering{b, numbers, elements}(op);
          if (auto clamped = dyn_cast<ActivationOp>(op.getOperation())) {
            auto [min, max] = getBounds(clamped.getActivation());
            result = numbers.clamp(result, min, max);
          }
          return result;
        });
      });
}
