// The functions of sizes that are not polynomials, and what can be proved of
// them. Each simplifies what it can, so that equal sizes are seen to be equal.

#include "nn/Dialect/Shape/Dim.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include "nn/Dialect/Shape/DimUniquer.h"
#include <cmath>
#include <numeric>

using namespace llvm;
using namespace nn;
using Kind = Atom::Kind;

constexpr int64_t kUnknownSize = INT64_MIN;

const Atom *Atom::get(Kind kind, ArrayRef<Dim> operands) {
  const Dim *dynamic = std::ranges::find_if_not(operands, &Dim::isStatic);
  return dynamic->getTerms()[0].atoms[0]->owner->getFunction(kind, operands);
}

/// Null unless `dim` is one atom, plus a constant.
static const Atom *getOnlyAtom(Dim dim) {
  ArrayRef<Term> terms = dim.getTerms();
  bool isOne =
      terms.size() == 1 && terms[0].factor == 1 && terms[0].atoms.size() == 1;
  return isOne ? terms[0].atoms[0] : nullptr;
}

/// A minimum or maximum is one of its operands, so each is tried in its place.
static bool isNeverNegative(Dim dim, int depth) {
  if (!dim.isKnown())
    return false;
  auto [least, most] = dim.getRange();
  if (least >= 0 || most < 0 || depth == 0)
    return least >= 0;
  for (const Term &term : dim.getTerms()) {
    const Atom *atom = term.atoms[0];
    if (term.atoms.size() > 1 ||
        (atom->kind != Kind::Min && atom->kind != Kind::Max))
      continue;
    Dim rest = dim - Dim::sumOf(term);
    auto holds = [&](Dim operand) {
      return isNeverNegative(rest + operand * term.factor, depth - 1);
    };
    bool eitherWillDo = (atom->kind == Kind::Max) == (term.factor > 0);
    return eitherWillDo ? any_of(atom->operands, holds)
                        : all_of(atom->operands, holds);
  }
  return false;
}

bool nn::isAlwaysAtMost(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic())
    return a.getStatic() <= b.getStatic();
  return isNeverNegative(b - a, /*depth=*/4);
}

static Dim makeCommutative(Kind kind, Dims operands) {
  if (!operands.isKnown())
    return kUnknownSize;
  std::ranges::sort(operands, {}, &Dim::str);
  operands.erase(unique(operands), operands.end());
  return operands.size() == 1 ? operands[0]
                              : Atom::get(kind, operands)->asDim();
}

Dim nn::minOf(Dim a, Dim b) {
  if (isAlwaysAtMost(a, b))
    return a;
  return isAlwaysAtMost(b, a) ? b : makeCommutative(Kind::Min, {a, b});
}

Dim nn::maxOf(Dim a, Dim b) {
  if (isAlwaysAtMost(a, b))
    return b;
  return isAlwaysAtMost(b, a) ? a : makeCommutative(Kind::Max, {a, b});
}

/// Whether `cut` is `size` up to some limit, and so is 1 wherever that is.
static bool isLimited(Dim cut, Dim size) {
  const Atom *atom = cut.getConstant() == 0 ? getOnlyAtom(cut) : nullptr;
  return atom && atom->kind == Kind::Min &&
         is_contained(atom->operands, size) &&
         all_of(atom->operands, [&](Dim limit) {
           return limit == size || isAlwaysAtMost(1, limit);
         });
}

Dim nn::broadcastDim(Dim a, Dim b) {
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  if (a.isStatic() || b.isStatic())
    return a.isStatic() ? a : b;
  if (isNeverEqual(a, 1) || isNeverEqual(b, 1))
    return isNeverEqual(a, 1) ? a : b;
  if (isLimited(a, b) || isLimited(b, a))
    return isLimited(a, b) ? b : a;
  Dims operands;
  for (Dim dim : {a, b}) {
    const Atom *atom = dim.getConstant() == 0 ? getOnlyAtom(dim) : nullptr;
    if (atom && atom->kind == Kind::Broadcast)
      operands.append(atom->operands);
    else
      operands.push_back(dim);
  }
  return makeCommutative(Kind::Broadcast, operands);
}

/// Long division, which gives nothing if it leaves a remainder.
static std::optional<Dim> divideExactly(Dim rest, Dim divisor) {
  const Term &lead = divisor.getTerms().front();
  Dim quotient;
  while (rest != 0) {
    if (rest.getTerms().empty())
      return std::nullopt;
    Term next = rest.getTerms().front();
    for (const Atom *atom : lead.atoms) {
      auto *same = find(next.atoms, atom);
      if (same == next.atoms.end())
        return std::nullopt;
      next.atoms.erase(same);
    }
    if (next.factor % lead.factor != 0)
      return std::nullopt;
    next.factor /= lead.factor;
    quotient += Dim::sumOf(next);
    rest -= Dim::sumOf(next) * divisor;
  }
  return quotient;
}

static Dim divideByConstant(Dim a, int64_t divisor) {
  SmallVector<Term> whole, rest;
  int64_t common = divisor;
  for (const Term &term : a.getTerms()) {
    if (term.factor % divisor == 0) {
      whole.push_back({term.factor / divisor, term.atoms});
    } else {
      rest.push_back(term);
      common = std::gcd(common, term.factor);
    }
  }
  Dim quotient = Dim::sumOf(whole, divideFloorSigned(a.getConstant(), divisor));
  if (rest.empty())
    return quotient;
  for (Term &term : rest)
    term.factor /= common;
  Dim dividend = Dim::sumOf(rest, mod(a.getConstant(), divisor) / common);
  divisor /= common;

  const Atom *inner = getOnlyAtom(dividend);
  if (inner && inner->kind == Kind::Divide && inner->operands[1].isStatic()) {
    Dim first = inner->operands[1];
    return quotient +
           floorDiv(inner->operands[0] + first * dividend.getConstant(),
                    first * divisor);
  }
  const Atom *atom = Atom::get(Kind::Divide, {dividend, divisor});
  return quotient + (atom->least == atom->most
                         ? Dim(static_cast<int64_t>(atom->least))
                         : atom->asDim());
}

Dim nn::floorDiv(Dim a, Dim b) {
  if (!a.isKnown() || !b.isKnown())
    return kUnknownSize;
  if (b == 0)
    return 0;
  if (b.isStatic())
    return b.getStatic() < 0 ? floorDiv(-a, -b)
                             : divideByConstant(a, b.getStatic());
  if (std::optional<Dim> quotient = divideExactly(a, b))
    return *quotient;
  return Atom::get(Kind::Divide, {a, b})->asDim();
}

Dim nn::ceilDiv(Dim a, Dim b) {
  return b.getStatic() > 0 ? floorDiv(a + b - 1, b) : -floorDiv(-a, b);
}

Dim nn::floorMod(Dim a, Dim b) { return a - floorDiv(a, b) * b; }
