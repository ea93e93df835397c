#include "nn/Dialect/Shape/DimUniquer.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;
using namespace nn;

template <typename T>
const T *DimUniquer::Pool<T>::get(const FoldingSetNodeID &key,
                                  function_ref<T()> make) {
  std::lock_guard lock(mutex);
  void *place = nullptr;
  Node *node = index.FindNodeOrInsertPos(key, place);
  if (!node) {
    node = &nodes.emplace_back(key, make());
    index.InsertNode(node, place);
  }
  return &node->value;
}

static std::string getName(Atom::Kind kind) {
  // In the order of the enum.
  constexpr std::array names{"s", "v", "div", "min", "max", "broadcast"};
  return names[to_underlying(kind)];
}

static std::pair<double, double> getAtomRange(Atom::Kind kind,
                                              ArrayRef<Dim> operands) {
  if (kind == Atom::Kind::Size || kind == Atom::Kind::Broadcast)
    return {0, kMaxDimension};
  if (kind == Atom::Kind::Value)
    return {-kMaxSizeValue, kMaxSizeValue};
  auto [least, most] = operands[0].getRange();
  auto [otherLeast, otherMost] = operands[1].getRange();
  if (kind == Atom::Kind::Min)
    return {std::min(least, otherLeast), std::min(most, otherMost)};
  if (kind == Atom::Kind::Max)
    return {std::max(least, otherLeast), std::max(most, otherMost)};
  if (operands[1].isStatic())
    return {std::floor(least / otherLeast), std::floor(most / otherLeast)};
  double magnitude = std::max(-least, most);
  return {least >= 0 && otherLeast >= 0 ? 0 : -magnitude, magnitude};
}

const Atom *DimUniquer::getSymbol(Atom::Kind kind, int64_t id) {
  FoldingSetNodeID key;
  key.AddInteger(to_underlying(kind));
  key.AddInteger(id);
  return atoms.get(key, [&] {
    auto [least, most] = getAtomRange(kind, {});
    return Atom{this,  kind, id, {}, getName(kind) + std::to_string(id),
                least, most};
  });
}

const Atom *DimUniquer::getFunction(Atom::Kind kind, ArrayRef<Dim> operands) {
  FoldingSetNodeID key;
  key.AddInteger(to_underlying(kind));
  for (Dim operand : operands) {
    key.AddInteger(operand.getConstant());
    key.AddPointer(operand.getTerms().data());
  }
  return atoms.get(key, [&] {
    auto texts = map_to_vector(operands, [](Dim dim) { return dim.str(); });
    auto [least, most] = getAtomRange(kind, operands);
    return Atom{this,
                kind,
                0,
                SmallVector<Dim, 2>(operands),
                getName(kind) + "(" + join(texts, ", ") + ")",
                least,
                most};
  });
}

static std::string printTerms(ArrayRef<Term> terms) {
  std::string text;
  for (const Term &term : terms) {
    if (!text.empty())
      text += term.factor < 0 ? " - " : " + ";
    int64_t factor = text.empty() ? term.factor : std::abs(term.factor);
    if (factor != 1)
      text += std::to_string(factor) + " * ";
    text += join(
        map_range(term.atoms,
                  [](const Atom *atom) -> StringRef { return atom->text; }),
        " * ");
  }
  return text;
}

const Polynomial *DimUniquer::getPolynomial(ArrayRef<Term> terms) {
  FoldingSetNodeID key;
  for (const Term &term : terms) {
    key.AddInteger(term.factor);
    key.AddInteger(term.atoms.size());
    for (const Atom *atom : term.atoms)
      key.AddPointer(atom);
  }
  return polynomials.get(key, [&] {
    return Polynomial{SmallVector<Term>(terms), printTerms(terms)};
  });
}
