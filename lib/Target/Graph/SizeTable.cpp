#include "SizeTable.h"

using namespace mlir;
using namespace nn;

SizeTable::SizeTable(TypeRange inputs) : inputCount(inputs.size()) {
  for (auto [input, type] : llvm::enumerate(inputs))
    for (auto [axis, size] : llvm::enumerate(dimsOf(type)))
      if (const Atom *symbol = size.getSymbol())
        axes.try_emplace(symbol, input, axis);
}

int64_t SizeTable::add(nn_graph_size_kind kind, int64_t a, int64_t b) {
  auto [entry, isNew] = known.try_emplace({kind, a, b}, records.size());
  if (isNew)
    records.push_back({sizeof(nn_graph_size), kind, a, b});
  return entry->second;
}

int64_t SizeTable::indexOf(Dim size) {
  std::optional<int64_t> sum;
  if (size.isStatic() || size.getConstant() != 0)
    sum = add(NN_GRAPH_NUMBER, size.getConstant());
  for (const Term &term : size.getTerms()) {
    std::optional<int64_t> product;
    if (term.factor != 1)
      product = add(NN_GRAPH_NUMBER, term.factor);
    for (const Atom *atom : term.atoms) {
      int64_t next = indexOf(atom);
      product = product ? add(NN_GRAPH_PRODUCT, *product, next) : next;
    }
    sum = sum ? add(NN_GRAPH_SUM, *sum, *product) : *product;
  }
  return *sum;
}

static nn_graph_size_kind getKind(const Atom &atom) {
  switch (atom.kind) {
  case Atom::Kind::Size:
  case Atom::Kind::Value:
    return NN_GRAPH_INPUT_AXIS;
  case Atom::Kind::Divide:
    return NN_GRAPH_QUOTIENT;
  case Atom::Kind::Min:
    return NN_GRAPH_MIN;
  case Atom::Kind::Max:
    return NN_GRAPH_MAX;
  case Atom::Kind::Broadcast:
    return NN_GRAPH_BROADCAST;
  }
  llvm_unreachable("all kinds are covered");
}

int64_t SizeTable::indexOf(const Atom *atom) {
  if (auto found = atoms.find(atom); found != atoms.end())
    return found->second;
  int64_t index = 0;
  if (atom->isSymbol()) {
    auto [place, isNew] = axes.try_emplace(atom, inputCount, 0);
    inputCount += isNew;
    index = add(getKind(*atom), place->second.first, place->second.second);
  } else {
    index = indexOf(atom->operands.front());
    for (Dim operand : llvm::drop_begin(atom->operands))
      index = add(getKind(*atom), index, indexOf(operand));
  }
  return atoms[atom] = index;
}
