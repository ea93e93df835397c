#include "SizeEvaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Predicate = arith::CmpIPredicate;

static Value integer(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 64);
}

static Value compare(ImplicitLocOpBuilder &b, Value x, Predicate predicate,
                     int64_t y) {
  return arith::CmpIOp::create(b, predicate, x, integer(b, y));
}

template <typename Plain, typename Checked>
static Value apply(ImplicitLocOpBuilder &b, Value x, Value y,
                   SmallVectorImpl<Value> *overflows) {
  if (!overflows)
    return Plain::create(b, x, y);
  Type pair = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {x.getType(), b.getI1Type()});
  Value both = Checked::create(b, pair, x, y);
  overflows->push_back(LLVM::ExtractValueOp::create(b, both, 1));
  return LLVM::ExtractValueOp::create(b, both, 0);
}

/// Rounds down, and never traps.
static Value divide(ImplicitLocOpBuilder &b, Value x, Value y) {
  auto select = [&](Value condition, Value yes, Value no) -> Value {
    return b.createOrFold<arith::SelectOp>(condition, yes, no);
  };
  Value isNegative = compare(b, y, Predicate::slt, 0);
  auto orient = [&](Value value) {
    return select(isNegative, arith::SubIOp::create(b, integer(b, 0), value),
                  value);
  };
  Value divisor = arith::MaxUIOp::create(b, orient(y), integer(b, 1));
  // The floor of a negative x / y is the complement of ~x / y.
  Value dividend = orient(x);
  Value sign = arith::ShRSIOp::create(b, dividend, integer(b, 63));
  Value quotient = arith::DivUIOp::create(
      b, arith::XOrIOp::create(b, dividend, sign), divisor);
  return arith::XOrIOp::create(b, quotient, sign);
}

bool SizeEvaluator::canEvaluate(const Dims &sizes) const {
  bool result = true;
  for (Dim size : sizes)
    size.forEachSymbol([&](const Atom *symbol) { result &= isBound(symbol); });
  return result;
}

Value SizeEvaluator::evaluate(Builder &b, const Atom *atom,
                              SmallVectorImpl<Value> *overflows) {
  if (Value known = atoms.lookup(atom))
    return known;
  Value x = evaluate(b, atom->operands[0], overflows);
  for (Dim operand : llvm::drop_begin(atom->operands)) {
    Value y = evaluate(b, operand, overflows);
    if (atom->kind == Atom::Kind::Divide)
      x = divide(b, x, y);
    else if (atom->kind == Atom::Kind::Min)
      x = arith::MinSIOp::create(b, x, y);
    else if (atom->kind == Atom::Kind::Max)
      x = arith::MaxSIOp::create(b, x, y);
    else
      x = arith::SelectOp::create(b, compare(b, x, Predicate::eq, 1), y, x);
  }
  return atoms[atom] = x;
}

Value SizeEvaluator::evaluate(Builder &b, Dim size,
                              SmallVectorImpl<Value> *overflows) {
  if (size.isStatic())
    return integer(b, size.getStatic());
  std::pair key(size.getTerms().data(), size.getConstant());
  if (Value known = sums.lookup(key))
    return known;
  Value sum = size.getConstant() ? integer(b, size.getConstant()) : Value();
  double sumLimit = std::abs(size.getConstant());
  auto watchIf = [&](double limit) {
    return limit > 0x1p62 ? overflows : nullptr;
  };
  for (const Term &term : size.getTerms()) {
    Value product = term.factor == 1 ? Value() : integer(b, term.factor);
    double limit = std::abs(term.factor);
    for (const Atom *atom : term.atoms) {
      Value factor = evaluate(b, atom, overflows);
      limit *= std::max(-atom->least, atom->most);
      product = product ? apply<arith::MulIOp, LLVM::SMulWithOverflowOp>(
                              b, product, factor, watchIf(limit))
                        : factor;
    }
    sumLimit += limit;
    sum = sum ? apply<arith::AddIOp, LLVM::SAddWithOverflowOp>(
                    b, sum, product, watchIf(sumLimit))
              : product;
  }
  return sums[key] = sum;
}
