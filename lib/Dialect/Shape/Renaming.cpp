#include "nn/Dialect/Shape/Renaming.h"

#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

static Dims renameEach(ArrayRef<Dim> sizes, const Renaming &names) {
  return llvm::map_to_vector(
      sizes, [&](Dim size) { return renameSymbols(size, names); });
}

static Dim renameAtom(const Atom *atom, const Renaming &names) {
  if (atom->isSymbol())
    return names.at(atom)->asDim();
  Dims operands = renameEach(atom->operands, names);
  if (atom->kind != Atom::Kind::Divide)
    std::ranges::sort(operands, {}, &Dim::str);
  return Atom::get(atom->kind, operands)->asDim();
}

Dim nn::renameSymbols(Dim size, const Renaming &names) {
  Dim sum = size.getConstant();
  for (const Term &term : size.getTerms()) {
    Dim product = term.factor;
    for (const Atom *atom : term.atoms)
      product *= renameAtom(atom, names);
    sum += product;
  }
  return sum;
}

void nn::renameSymbols(Operation *op, const Renaming &names) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DimsAttr list) {
    return DimsAttr::get(list.getContext(), renameEach(list.getDims(), names));
  });
  op->walk([&](Operation *member) {
    replacer.replaceElementsIn(member, /*replaceAttrs=*/true,
                               /*replaceLocs=*/false, /*replaceTypes=*/true);
  });
}
