#include "SizeWriter.h"

using namespace mlir;
using namespace nn;

SizeWriter::SizeWriter(nngpu::ProgramOp program) {
  for (auto op : program.getOps<nngpu::AxisOp>())
    atoms[op.getSymbol().getSymbol()] =
        add(NN_GPU_AXIS, op.getInput(), op.getAxis());
  for (auto op : program.getOps<nngpu::ElementOp>()) {
    auto [least, most] = op.getSymbol().getRange();
    uint32_t value = add(op.getWide() ? NN_GPU_INT64 : NN_GPU_INT32,
                         op.getInput(), op.getOffset());
    value = add(NN_GPU_MAX, value, add(int64_t(least)));
    value = add(NN_GPU_MIN, value, add(int64_t(most)));
    atoms[op.getSymbol().getSymbol()] = value;
  }
}

uint32_t SizeWriter::add(nn_gpu_size_kind kind, int64_t a, int64_t b) {
  auto [known, isNew] = numbers.try_emplace({kind, a, b}, records.size() + 1);
  if (isNew)
    records.push_back({sizeof(nn_gpu_size), kind, a, b});
  return known->second;
}

uint32_t SizeWriter::add(const Atom *atom) {
  if (uint32_t known = atoms.lookup(atom))
    return known;
  if (atom->isSymbol()) {
    unbound = atom;
    return 0;
  }
  nn_gpu_size_kind kind = atom->kind == Atom::Kind::Divide ? NN_GPU_DIVIDE
                          : atom->kind == Atom::Kind::Min  ? NN_GPU_MIN
                          : atom->kind == Atom::Kind::Max  ? NN_GPU_MAX
                                                           : NN_GPU_BROADCAST;
  uint32_t result = add(atom->operands.front());
  for (Dim operand : llvm::drop_begin(atom->operands))
    result = add(kind, result, add(operand));
  return atoms[atom] = result;
}

uint32_t SizeWriter::add(Dim size) {
  uint32_t sum =
      size.getConstant() ? add(NN_GPU_NUMBER, size.getConstant()) : 0;
  for (const Term &term : size.getTerms()) {
    uint32_t product = add(term.atoms.front());
    for (const Atom *atom : llvm::drop_begin(term.atoms))
      product = add(NN_GPU_MULTIPLY, product, add(atom));
    if (term.factor != 1)
      product = add(NN_GPU_MULTIPLY, product, add(term.factor));
    sum = sum ? add(NN_GPU_ADD, sum, product) : product;
  }
  return sum;
}

uint32_t SizeWriter::addMaximum(const Dims &sizes) {
  uint32_t most = 0;
  for (Dim size : sizes)
    most = add(NN_GPU_MAX, most, add(size));
  return most;
}
