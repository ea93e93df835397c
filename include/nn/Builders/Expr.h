// Arithmetic on tensors, written as formulas.
#ifndef NN_BUILDERS_EXPR_H
#define NN_BUILDERS_EXPR_H

#include "nn/Builders/Movement.h"

namespace nn {

/// A tensor, and the builder for ops on it. It is null once that has failed.
class Expr : public mlir::Value {
public:
  /// A second operand. A number takes the element type of the first.
  class Term {
  public:
    Term(mlir::Value tensor) : tensor(tensor) {}
    Term(double number) : number(number) {}
    Term(Dim size) : size(size) {}
    mlir::Value like(const Expr &other) const;

  private:
    mlir::Value tensor;
    std::optional<double> number;
    std::optional<Dim> size;
  };

  Expr(GraphBuilder &builder, mlir::Value value) : Value(value), b(&builder) {}
  /// A float32 scalar.
  static Expr real(GraphBuilder &builder, Dim size);

  GraphBuilder &getBuilder() const { return *b; }
  Expr with(Term other) const { return {*b, other.like(*this)}; }

  Expr operator+(Term other) const;
  Expr operator-(Term other) const;
  Expr operator*(Term other) const;
  Expr operator/(Term other) const;
  Expr operator%(Term other) const;
  Expr operator&(Term other) const;
  Expr operator-() const;
  Expr is(Comparison comparison, Term other) const;
  Expr operator<(Term other) const { return is(Comparison::Less, other); }
  Expr operator>(Term other) const { return is(Comparison::Greater, other); }
  Expr operator<=(Term other) const { return is(Comparison::LessEqual, other); }
  Expr operator>=(Term other) const {
    return is(Comparison::GreaterEqual, other);
  }
  Expr equals(Term other) const { return is(Comparison::Equal, other); }
  Expr min(Term other) const;
  Expr max(Term other) const;
  Expr pow(double exponent) const;
  /// This where `condition` holds, and `otherwise` elsewhere.
  Expr where(mlir::Value condition, Term otherwise) const;
  /// Of a condition.
  Expr choose(mlir::Value ifTrue, mlir::Value ifFalse) const {
    return {*b, b->select(*this, ifTrue, ifFalse)};
  }
  /// Adds no op for a factor of 1.
  Expr scaledBy(double factor) const {
    return factor == 1 ? *this : *this * factor;
  }

  template <typename Op, typename... Terms>
  Expr apply(Terms... others) const {
    return {*b, b->make<Op>(*this, Term(others).like(*this)...)};
  }
  Expr as(mlir::Type element) const { return {*b, b->convert(*this, element)}; }
  Expr toReal() const { return as(b->getF32Type()); }
  Expr toIndex() const { return as(b->getI32Type()); }

  Expr reshape(const Dims &shape) const {
    return {*b, b->reshape(*this, shape)};
  }
  Expr broadcast(const Dims &shape) const {
    return {*b, b->broadcast(*this, shape)};
  }
  Expr transpose(llvm::ArrayRef<int64_t> permutation) const {
    return {*b, b->transpose(*this, permutation)};
  }
  Expr slice(int64_t axis, Dim start, Dim size, Dim stride = 1) const {
    return {*b, sliceAxis(*b, *this, axis, start, size, stride)};
  }
  /// Element `index` of `axis`, without that axis.
  Expr at(int64_t axis, Dim index) const {
    return {*b, removeAxis(*b, slice(axis, index, 1), axis)};
  }
  Expr expand(int64_t axis) const { return {*b, insertAxis(*b, *this, axis)}; }
  /// The axes ascend, and stay with size 1.
  Expr reduce(Reduction kind, llvm::ArrayRef<int64_t> axes) const;
  Expr sum(llvm::ArrayRef<int64_t> axes) const {
    return reduce(Reduction::Sum, axes);
  }
  /// To a scalar.
  Expr reduceAll(Reduction kind) const;

private:
  GraphBuilder *b;
};

} // namespace nn

#endif // NN_BUILDERS_EXPR_H
