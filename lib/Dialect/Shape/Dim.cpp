// Polynomials, and their canonical form.

#include "nn/Dialect/Shape/Dim.h"

#include "nn/Dialect/Shape/DimUniquer.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace nn;

constexpr int64_t kUnknown = INT64_MIN;

/// Graded and then lexicographic, which long division relies on.
static bool comesFirst(const Term &a, const Term &b) {
  if (a.atoms.size() != b.atoms.size())
    return a.atoms.size() > b.atoms.size();
  return std::ranges::lexicographical_compare(a.atoms, b.atoms, {}, &Atom::text,
                                              &Atom::text);
}

Dim Dim::sumOf(ArrayRef<Term> terms, int64_t constant) {
  SmallVector<Term> sorted(terms), merged;
  for (Term &term : sorted)
    std::ranges::sort(term.atoms, {}, &Atom::text);
  llvm::sort(sorted, comesFirst);
  for (Term &term : sorted) {
    if (!term.atoms.empty() &&
        (merged.empty() || merged.back().atoms != term.atoms))
      merged.push_back({0, term.atoms});
    int64_t &sum = term.atoms.empty() ? constant : merged.back().factor;
    if (AddOverflow(sum, term.factor, sum) || sum == kUnknown)
      return kUnknown;
  }
  erase_if(merged, [](const Term &term) { return term.factor == 0; });
  Dim result(constant);
  if (!merged.empty() && result.isKnown())
    result.variable = merged[0].atoms[0]->owner->getPolynomial(merged);
  return result;
}

ArrayRef<Term> Dim::getTerms() const {
  return variable ? ArrayRef(variable->terms) : ArrayRef<Term>();
}

const Atom *Dim::getSymbol() const {
  ArrayRef<Term> terms = getTerms();
  if (constant != 0 || terms.size() != 1 || terms[0].factor != 1 ||
      terms[0].atoms.size() != 1 || !terms[0].atoms[0]->isSymbol())
    return nullptr;
  return terms[0].atoms[0];
}

void Dim::forEachSymbol(function_ref<void(const Atom *)> visit) const {
  for (const Term &term : getTerms()) {
    for (const Atom *atom : term.atoms) {
      if (atom->isSymbol())
        visit(atom);
      for (Dim operand : atom->operands)
        operand.forEachSymbol(visit);
    }
  }
}

bool Dim::dependsOnValues() const {
  bool found = false;
  forEachSymbol(
      [&](const Atom *symbol) { found |= symbol->kind == Atom::Kind::Value; });
  return found;
}

std::pair<double, double> Dim::getRange() const {
  using Range = std::pair<double, double>;
  Range sum(getConstant(), getConstant());
  for (const Term &term : getTerms()) {
    Range product(term.factor, term.factor);
    for (const Atom *atom : term.atoms)
      product = std::minmax(
          {product.first * atom->least, product.first * atom->most,
           product.second * atom->least, product.second * atom->most});
    sum = {sum.first + product.first, sum.second + product.second};
  }
  return sum;
}

std::string Dim::str() const {
  if (!variable)
    return isKnown() ? std::to_string(constant) : "?";
  if (constant == 0)
    return variable->text;
  return variable->text + (constant < 0 ? " - " : " + ") +
         std::to_string(std::abs(constant));
}

namespace nn {
Dim operator+(Dim a, Dim b) {
  int64_t sum = 0;
  if (!a.isKnown() || !b.isKnown() ||
      AddOverflow(a.constant, b.constant, sum) || sum == kUnknown)
    return kUnknown;
  if (a.variable && b.variable)
    return Dim::sumOf(to_vector(concat<const Term>(a.getTerms(), b.getTerms())),
                      sum);
  Dim result(sum);
  result.variable = a.variable ? a.variable : b.variable;
  return result;
}

Dim operator*(Dim a, Dim b) {
  int64_t product = 0;
  if (!a.isKnown() || !b.isKnown())
    return kUnknown;
  if (!a.variable && !b.variable)
    return MulOverflow(a.constant, b.constant, product) ? kUnknown : product;
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  // Far above what an op's shape may have, and still quick.
  constexpr size_t maxProducts = 1 << 14;
  if (a.getTerms().size() * b.getTerms().size() > maxProducts ||
      a.getTerms().size() + b.getTerms().size() > maxProducts)
    return kUnknown;
  auto withConstant = [](Dim dim) {
    SmallVector<Term> terms(dim.getTerms());
    terms.push_back({dim.constant, {}});
    return terms;
  };
  SmallVector<Term> products;
  for (const Term &x : withConstant(a)) {
    for (Term y : withConstant(b)) {
      if (MulOverflow(x.factor, y.factor, y.factor))
        return kUnknown;
      y.atoms.append(x.atoms);
      products.push_back(std::move(y));
    }
  }
  return Dim::sumOf(products);
}
} // namespace nn

Dims Dims::join(const Dims &other) const {
  Dims joined = *this;
  joined.append(other);
  return joined;
}

bool Dims::isKnown() const { return std::ranges::all_of(*this, &Dim::isKnown); }

bool Dims::isStatic() const {
  return std::ranges::all_of(*this, &Dim::isStatic);
}

SmallVector<int64_t> Dims::getStatic() const {
  return map_to_vector(*this, [](Dim dim) { return dim.getStatic(); });
}

Dim Dims::product() const {
  Dim result = 1;
  for (Dim dim : *this)
    result *= dim;
  return result;
}

Dims Dims::getStrides() const {
  Dims strides(size(), 1);
  for (int64_t axis = std::ssize(*this) - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * (*this)[axis];
  return strides;
}
