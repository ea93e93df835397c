#include "Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace nn::cpu {

Index Index::lane() {
  Index index;
  index.perLane = 1;
  return index;
}

Index Index::at(int64_t lane) const {
  Index index = *this + lane * perLane;
  index.perLane = 0;
  return index;
}

Index operator+(Index a, const Index &b) {
  a.constant += b.constant;
  a.perLane += b.perLane;
  for (const auto &term : b.terms) {
    auto *same = llvm::find_if(
        a.terms, [&](const auto &other) { return other.first == term.first; });
    if (same == a.terms.end())
      a.terms.push_back(term);
    else
      same->second += term.second;
  }
  llvm::erase_if(a.terms, [](const auto &term) { return term.second == 0; });
  return a;
}

Index operator*(Index a, int64_t factor) {
  if (factor == 0)
    return {};
  a.constant *= factor;
  a.perLane *= factor;
  for (auto &term : a.terms)
    term.second *= factor;
  return a;
}

Index linearize(ArrayRef<Index> position, ArrayRef<int64_t> shape) {
  Index offset;
  for (auto [coordinate, size] : llvm::zip_equal(position, shape))
    offset = offset * size + coordinate;
  return offset;
}

Value Emitter::materialize(const Index &index) {
  Value sum;
  auto add = [&](Value term) {
    sum = sum ? op<arith::AddIOp>(sum, term) : term;
  };
  for (auto [value, factor] : index.terms)
    add(factor == 1 ? value : op<arith::MulIOp>(value, materialize(factor)));
  if (!sum || index.constant)
    add(op<arith::ConstantIndexOp>(index.constant));
  return sum;
}

Value Emitter::materialize(const Index &index, int64_t lanes) {
  auto steps = llvm::map_to_vector(
      llvm::seq(lanes), [&](int64_t lane) { return lane * index.perLane; });
  Value first = splat(materialize(index), lanes);
  return op<arith::AddIOp>(first,
                           op<arith::ConstantOp>(DenseIntElementsAttr::get(
                               cast<VectorType>(first.getType()), steps)));
}

Index Emitter::divide(const Index &index, int64_t divisor) {
  if (index.isConstant())
    return index.constant / divisor;
  if (divisor == 1)
    return index;
  Value dividend = materialize(index);
  return op<arith::DivUIOp>(dividend, materialize(divisor));
}

Index Emitter::clamp(const Index &index, int64_t low, int64_t high) {
  if (index.isConstant())
    return std::clamp(index.constant, low, high);
  Value value = materialize(index);
  value = op<arith::MaxSIOp>(value, materialize(low));
  return op<arith::MinSIOp>(value, materialize(high));
}

Value Emitter::isLess(const Index &a, const Index &b) {
  Value left = materialize(a);
  return op<arith::CmpIOp>(arith::CmpIPredicate::ult, left, materialize(b));
}

Position Emitter::delinearize(Index offset, ArrayRef<int64_t> shape) {
  Position position(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    bool isOutermost = countElements(shape.take_front(axis)) == 1;
    Index rest = isOutermost ? Index() : divide(offset, shape[axis]);
    if (shape[axis] != 1)
      position[axis] = offset - rest * shape[axis];
    offset = rest;
  }
  return position;
}

Emitter::Values
Emitter::loop(const Index &begin, const Index &end, ValueRange initial,
              function_ref<Values(const Index &, Values)> body) {
  Index count = end - begin;
  if (count.isConstant() && count.constant <= 1)
    return count.constant == 1 ? body(begin, initial) : Values(initial);
  Values bounds{materialize(begin), materialize(end), materialize(1)};
  auto loop =
      scf::ForOp::create(*this, bounds[0], bounds[1], bounds[2], initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(
      *this, body(loop.getInductionVar(), Values(loop.getRegionIterArgs())));
  return loop.getResults();
}

void Emitter::loop(const Index &begin, const Index &end,
                   function_ref<void(const Index &)> body) {
  loop(begin, end, {}, [&](const Index &i, const Values &) {
    body(i);
    return Values();
  });
}

Emitter::Values
Emitter::unrolledLoop(int64_t count, int64_t factor, Values carried,
                      function_ref<Values(const Index &, Values)> body) {
  auto repeat = [&](const Index &first, int64_t times, Values values) {
    for (int64_t i = 0; i < times; ++i)
      values = body(first + i, std::move(values));
    return values;
  };
  carried =
      loop(0, count / factor, carried, [&](const Index &i, Values values) {
        return repeat(i * factor, factor, std::move(values));
      });
  return repeat(count - count % factor, count % factor, std::move(carried));
}

void Emitter::forEachPiece(int64_t total, int64_t piece,
                           function_ref<void(const Index &, int64_t)> body) {
  loop(0, total / piece, [&](const Index &i) { body(i * piece, piece); });
  if (int64_t rest = total % piece)
    body(total - rest, rest);
}

void Emitter::withPiece(const Index &which, int64_t total, int64_t piece,
                        function_ref<void(const Index &, int64_t)> body) {
  int64_t whole = total / piece, rest = total % piece;
  auto emitWhole = [&] { body(whole == 1 ? Index() : which * piece, piece); };
  auto emitRest = [&] { body(total - rest, rest); };
  if (rest == 0)
    return emitWhole();
  if (whole == 0)
    return emitRest();
  auto branch = scf::IfOp::create(*this, isLess(which, whole),
                                  /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  emitWhole();
  setInsertionPointToStart(branch.elseBlock());
  emitRest();
}

Type Emitter::getPointerType() {
  return LLVM::LLVMPointerType::get(getContext());
}

Value Emitter::address(Value base, Type element, const Index &offset) {
  Index bytes = offset.at(0) * getElementBytes(element);
  auto advance = [&](const Index &amount) {
    Value distance = op<arith::IndexCastOp>(getI64Type(), materialize(amount));
    base = op<LLVM::GEPOp>(getPointerType(), getI8Type(), base, distance);
  };
  // The constant comes last, so that neighbouring accesses share a register.
  int64_t displacement = std::exchange(bytes.constant, 0);
  if (!bytes.isConstant())
    advance(bytes);
  if (displacement)
    advance(displacement);
  return base;
}

static Type getMemoryType(Type type) {
  if (!getElementTypeOrSelf(type).isInteger(1))
    return type;
  Type byte = IntegerType::get(type.getContext(), 8);
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(byte) : byte;
}

Value Emitter::load(Type type, Value base, const Index &offset) {
  Type element = getElementTypeOrSelf(type), stored = getMemoryType(type);
  Value value = op<LLVM::LoadOp>(stored, address(base, element, offset),
                                 getElementBytes(element));
  if (stored == type)
    return value;
  return op<arith::CmpIOp>(arith::CmpIPredicate::ne, value, zero(stored));
}

void Emitter::store(Value value, Value base, const Index &offset) {
  Type element = getElementTypeOrSelf(value);
  Type stored = getMemoryType(value.getType());
  if (stored != value.getType())
    value = op<arith::ExtUIOp>(stored, value);
  LLVM::StoreOp::create(*this, value, address(base, element, offset),
                        getElementBytes(element));
}

Value Emitter::zero(Type type) {
  return op<arith::ConstantOp>(getZeroAttr(type));
}

Value Emitter::splat(Value value, int64_t lanes) {
  if (llvm::isa<VectorType>(value.getType()))
    return value;
  return createOrFold<vector::BroadcastOp>(
      VectorType::get(lanes, value.getType()), value);
}

Value Emitter::resize(Value vector, int64_t lanes) {
  int64_t own = cast<VectorType>(vector.getType()).getNumElements();
  if (own == lanes)
    return vector;
  auto picks = llvm::map_to_vector(
      llvm::seq(lanes), [&](int64_t lane) { return std::min(lane, own); });
  return op<vector::ShuffleOp>(vector, zero(vector.getType()), picks);
}

} // namespace nn::cpu
