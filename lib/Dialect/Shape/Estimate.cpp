#include "nn/Dialect/Shape/Estimate.h"

using namespace mlir;
using namespace nn;

static double estimate(Dim size);

static double estimate(const Atom *atom) {
  constexpr double middling = 128;
  if (atom->isSymbol())
    return middling;
  double x = estimate(atom->operands[0]), y = estimate(atom->operands[1]);
  if (atom->kind == Atom::Kind::Divide)
    return y == 0 ? 0 : std::floor(x / y);
  return atom->kind == Atom::Kind::Min ? std::min(x, y) : std::max(x, y);
}

static double estimate(Dim size) {
  double sum = size.getConstant();
  for (const Term &term : size.getTerms()) {
    double product = term.factor;
    for (const Atom *atom : term.atoms)
      product *= estimate(atom);
    sum += product;
  }
  return sum;
}

int64_t nn::estimateSize(Dim size) {
  return size.isStatic() ? size.getStatic()
                         : std::clamp<double>(estimate(size), 1, kMaxElements);
}

double nn::estimateBytes(Value tensor) {
  return static_cast<double>(estimateSize(dimsOf(tensor).product())) *
         getElementBytes(elementTypeOf(tensor));
}
