// The vocabulary of the math functions. Each is a formula on a scalar or a
// vector, so that generated code calls no library.
#ifndef NN_CODEGEN_COMMON_MATH_LANES_H
#define NN_CODEGEN_COMMON_MATH_LANES_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace nn {

class MathBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  explicit MathBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}
  explicit MathBuilder(const ImplicitLocOpBuilder &other)
      : ImplicitLocOpBuilder(other) {}

  template <typename Op, typename... Args>
  mlir::Value op(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }

  /// `count` passes, each of which gets its index and the carried values.
  Values loop(int64_t count, mlir::ValueRange initial,
              llvm::function_ref<Values(mlir::Value, const Values &)> body);
};

/// Floats, integers or conditions: one, or a vector of them.
class Lanes : public mlir::Value {
public:
  /// A second operand. A number takes the type of the first.
  struct Term {
    Term(mlir::Value value) : value(value) {}
    Term(double number) : number(number) {}
    mlir::Value value;
    double number = 0;
  };

  Lanes(MathBuilder &b, mlir::Value value) : Value(value), b(&b) {}

  MathBuilder &getBuilder() const { return *b; }
  Lanes with(Term other) const;
  template <typename Op, typename... Terms>
  Lanes apply(Terms... others) const {
    return {*b, b->op<Op>(Value(*this), Value(with(Term(others)))...)};
  }
  /// As many lanes, of another element.
  template <typename Op>
  Lanes to(mlir::Type element) const {
    return {*b, b->createOrFold<Op>(getTypeOf(element), Value(*this))};
  }

  bool isDouble() const;
  Lanes toDouble() const;
  /// Of doubles.
  Lanes roundTo(const Lanes &other) const;
  /// The bits of floats as integers, or the reverse.
  Lanes reinterpret() const;

  Lanes operator+(Term other) const;
  Lanes operator-(Term other) const;
  Lanes operator*(Term other) const;
  Lanes operator/(Term other) const;
  Lanes operator-() const;
  Lanes operator&(Term other) const;
  Lanes operator|(Term other) const;
  Lanes operator<<(int bits) const;
  /// It shifts zeros in.
  Lanes operator>>(int bits) const;
  // None holds of a NaN.
  Lanes operator<(Term other) const;
  Lanes operator>(Term other) const;
  Lanes operator<=(Term other) const;
  Lanes operator>=(Term other) const;
  Lanes equals(Term other) const;
  Lanes isNaN() const;

  Lanes abs() const;
  Lanes round() const;
  Lanes withSignOf(const Lanes &other) const;
  /// NaN stays NaN.
  Lanes clamp(double low, double high) const;
  /// Fused only where the target can.
  Lanes multiplyAdd(Term factor, Term addend) const;
  /// A polynomial, whose constant term comes first.
  Lanes evaluate(llvm::ArrayRef<double> coefficients) const;
  /// This where `condition` holds, and `otherwise` elsewhere.
  Lanes where(const Lanes &condition, Term otherwise) const;
  /// This, with `replacement` where `condition` holds.
  Lanes unless(const Lanes &condition, Term replacement) const {
    return with(replacement).where(condition, *this);
  }
  /// Of conditions: a scalar.
  mlir::Value any() const;

private:
  bool isFloat() const;
  mlir::Type getTypeOf(mlir::Type element) const;

  MathBuilder *b;
};

/// A double, and what its rounding lost.
struct DoubleDouble {
  Lanes high, low;
};

/// Into parts of at most 27 bits, whose products are exact.
DoubleDouble splitDigits(const Lanes &x);
DoubleDouble addExactly(const Lanes &x, const Lanes &y);
DoubleDouble multiplyExactly(const Lanes &x, const Lanes &y);

// All have the special cases of C's functions.
Lanes exponential(const Lanes &x);
/// Of floats that are at most 0, or NaN. It takes fewer instructions, and is
/// within 3e-7, though a tiny result has fewer right digits. A rough one is
/// within 1.1e-4.
Lanes exponentialUpToZero(const Lanes &x, bool isRough = false);
Lanes logarithm(const Lanes &x);
Lanes power(const Lanes &x, const Lanes &y);
Lanes hyperbolicTangent(const Lanes &x);
Lanes errorFunction(const Lanes &x);
/// sin(x + quarterTurns * pi / 2)
Lanes sine(const Lanes &x, int quarterTurns);
Lanes arcTangent(const Lanes &y, const Lanes &x);

} // namespace nn

#endif // NN_CODEGEN_COMMON_MATH_LANES_H
