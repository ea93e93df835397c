// Sizes that may be known only at run time.
#ifndef NN_DIALECT_SHAPE_DIM_H
#define NN_DIALECT_SHAPE_DIM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace nn {

inline constexpr int64_t kMaxDimension = (int64_t{1} << 31) - 1;
/// Integers that are read as sizes are clamped to this magnitude, so that a sum
/// or product of two cannot overflow.
inline constexpr int64_t kMaxSizeValue = kMaxDimension + 1;

class DimUniquer;
struct Atom;

/// A product of atoms, and an integer.
struct Term {
  int64_t factor;
  llvm::SmallVector<const Atom *, 2> atoms;
};

/// The part of a size that is not constant.
struct Polynomial {
  llvm::SmallVector<Term> terms;
  std::string text;
};

/// An integer, or a polynomial in run-time values. It has one canonical form,
/// so `==` means "always equal", and `!=` only "not known to be equal".
///
/// `ShapedType::kDynamic` makes an unknown size, as does an overflow.
/// Arithmetic keeps it unknown, and no op takes it.
class Dim {
public:
  Dim(int64_t value = 0) : constant(value) {}
  static Dim sumOf(llvm::ArrayRef<Term> terms, int64_t constant = 0);

  bool isKnown() const { return constant != INT64_MIN; }
  bool isStatic() const { return !variable && isKnown(); }
  /// `ShapedType::kDynamic` unless it is static.
  int64_t getStatic() const { return variable ? INT64_MIN : constant; }
  /// Null unless it is just one symbol.
  const Atom *getSymbol() const;
  /// It is the sum of these two.
  llvm::ArrayRef<Term> getTerms() const;
  int64_t getConstant() const { return constant; }
  /// It may repeat one.
  void forEachSymbol(llvm::function_ref<void(const Atom *)> visit) const;
  /// Whether a symbol of it was read from a tensor's elements.
  bool dependsOnValues() const;
  /// The least and the most that it can be.
  std::pair<double, double> getRange() const;

  std::string str() const;

  bool operator==(const Dim &) const = default;
  friend llvm::hash_code hash_value(Dim dim) {
    return llvm::hash_combine(dim.constant, dim.variable);
  }
  friend Dim operator+(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  friend Dim operator-(Dim a) { return a * -1; }
  friend Dim operator-(Dim a, Dim b) { return a + -b; }
  Dim &operator+=(Dim other) { return *this = *this + other; }
  Dim &operator-=(Dim other) { return *this = *this - other; }
  Dim &operator*=(Dim other) { return *this = *this * other; }

private:
  int64_t constant;
  const Polynomial *variable = nullptr;
};

/// What a polynomial is made of. Equal atoms of one context are the same.
struct Atom {
  enum class Kind {
    /// Printed as `s0`: the size of some tensor's axis.
    Size,
    /// Printed as `v0`: an integer read from a tensor, which may be negative.
    Value,
    Divide,
    Min,
    Max,
    Broadcast
  };

  /// At least one operand must be dynamic.
  static const Atom *get(Kind kind, llvm::ArrayRef<Dim> operands);

  bool isSymbol() const { return operands.empty(); }
  Dim asDim() const { return Dim::sumOf(Term{1, {this}}); }

  DimUniquer *owner;
  Kind kind;
  int64_t id;
  llvm::SmallVector<Dim, 2> operands;
  /// Atoms are ordered by it.
  std::string text;
  double least, most;
};

/// Where the divisor is 0, these give some value and do not fail.
Dim floorDiv(Dim a, Dim b);
Dim ceilDiv(Dim a, Dim b);
/// It has the sign of `b`.
Dim floorMod(Dim a, Dim b);
Dim minOf(Dim a, Dim b);
Dim maxOf(Dim a, Dim b);
inline Dim clampDim(Dim x, Dim low, Dim high) {
  return minOf(maxOf(x, low), high);
}
/// The one of two sizes that is not 1.
Dim broadcastDim(Dim a, Dim b);
/// 1 where `a < b`, or else 0. Sums of products with these make any choice.
inline Dim lessFlag(Dim a, Dim b) { return clampDim(b - a, 0, 1); }
inline Dim equalFlag(Dim a, Dim b) {
  return 1 - lessFlag(a, b) - lessFlag(b, a);
}

/// True only if that can be proved.
bool isAlwaysAtMost(Dim a, Dim b);
inline bool isNeverEqual(Dim a, Dim b) {
  return isAlwaysAtMost(a + 1, b) || isAlwaysAtMost(b + 1, a);
}

/// A shape, or any other list of such integers.
class Dims : public llvm::SmallVector<Dim, 6> {
public:
  Dims() = default;
  Dims(std::initializer_list<Dim> dims) : SmallVector(dims) {}
  Dims(size_t count, Dim value) : SmallVector(count, value) {}
  Dims(llvm::ArrayRef<Dim> dims) : SmallVector(dims) {}
  Dims(llvm::ArrayRef<int64_t> sizes) : SmallVector(sizes) {}
  Dims(const llvm::SmallVectorImpl<Dim> &dims) : Dims(llvm::ArrayRef(dims)) {}
  Dims(const llvm::SmallVectorImpl<int64_t> &sizes)
      : Dims(llvm::ArrayRef(sizes)) {}

  Dims slice(size_t first, size_t count) const {
    return llvm::ArrayRef(data() + first, count);
  }
  Dims takeFront(size_t count) const { return slice(0, count); }
  Dims takeBack(size_t count) const { return slice(size() - count, count); }
  Dims dropFront(size_t count = 1) const { return takeBack(size() - count); }
  Dims dropBack(size_t count = 1) const { return takeFront(size() - count); }
  /// This list, and then `other`.
  Dims join(const Dims &other) const;

  bool isKnown() const;
  bool isStatic() const;
  /// With `ShapedType::kDynamic` for those that are not static.
  llvm::SmallVector<int64_t> getStatic() const;
  Dim product() const;
  /// In elements, for row-major order.
  Dims getStrides() const;
};

} // namespace nn

#endif // NN_DIALECT_SHAPE_DIM_H
