#include "Emitter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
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
  Index index = *this + perLane * lane;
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

Index operator*(Index a, Dim factor) {
  if (factor == 0)
    return {};
  a.constant *= factor;
  a.perLane *= factor;
  for (auto &term : a.terms)
    term.second *= factor;
  return a;
}

Index linearize(ArrayRef<Index> position, const Dims &shape) {
  Index offset;
  for (auto [coordinate, size] : llvm::zip_equal(position, shape))
    offset = offset * size + coordinate;
  return offset;
}

Value Emitter::materializeSize(Dim size) {
  if (size.isStatic())
    return op<arith::ConstantIndexOp>(size.getStatic());
  InsertionGuard guard(*this);
  setInsertionPoint(prologueEnd);
  Value value = sizes.evaluate(*this, size);
  // LLVM's loop analysis would take more than linear time over a long sum.
  constexpr size_t maxVisibleTerms = 8;
  if (size.getTerms().size() > maxVisibleTerms)
    value = hide(value);
  return op<arith::IndexCastOp>(getIndexType(), value);
}

Value Emitter::materialize(const Index &index) {
  Value sum;
  auto add = [&](Value term) {
    sum = sum ? op<arith::AddIOp>(sum, term) : term;
  };
  for (auto [value, factor] : index.terms)
    add(factor == 1 ? value
                    : op<arith::MulIOp>(value, materializeSize(factor)));
  if (!sum || index.constant != 0)
    add(materializeSize(index.constant));
  return sum;
}

Value Emitter::materialize(const Index &index, int64_t lanes) {
  Value first = splat(materialize(index), lanes);
  int64_t step = index.perLane.isStatic() ? index.perLane.getStatic() : 1;
  auto multiples = llvm::map_to_vector(
      llvm::seq(lanes), [&](int64_t lane) { return lane * step; });
  Value steps = op<arith::ConstantOp>(
      DenseIntElementsAttr::get(cast<VectorType>(first.getType()), multiples));
  if (!index.perLane.isStatic())
    steps =
        op<arith::MulIOp>(steps, splat(materializeSize(index.perLane), lanes));
  return op<arith::AddIOp>(first, steps);
}

Index Emitter::divide(const Index &index, Dim divisor) {
  if (index.terms.empty())
    return floorDiv(index.constant, divisor);
  Index quotient = floorDiv(index.constant, divisor);
  for (auto [value, factor] : index.terms)
    quotient = quotient + Index(value) * floorDiv(factor, divisor);
  if (Index rest = index - quotient * divisor;
      rest.terms.empty() && rest.constant == 0)
    return quotient;
  Value dividend = materialize(index);
  return op<arith::DivUIOp>(dividend, materializeSize(divisor));
}

Index Emitter::min(const Index &a, const Index &b) {
  if (a.terms.empty() && b.terms.empty())
    return minOf(a.constant, b.constant);
  Value left = materialize(a);
  return op<arith::MinSIOp>(left, materialize(b));
}

Index Emitter::max(const Index &a, const Index &b) {
  if (a.terms.empty() && b.terms.empty())
    return maxOf(a.constant, b.constant);
  Value left = materialize(a);
  return op<arith::MaxSIOp>(left, materialize(b));
}

void Emitter::when(Value condition, function_ref<void()> body,
                   function_ref<void()> otherwise) {
  auto branch =
      scf::IfOp::create(*this, condition, static_cast<bool>(otherwise));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
  if (!otherwise)
    return;
  setInsertionPointToStart(branch.elseBlock());
  otherwise();
}

Value Emitter::choose(Value condition, Type type, function_ref<Value()> body,
                      function_ref<Value()> otherwise) {
  auto branch =
      scf::IfOp::create(*this, type, condition, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, body());
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise());
  return branch.getResult(0);
}

Index Emitter::clamp(const Index &index, int64_t low, int64_t high) {
  if (index.terms.empty())
    return clampDim(index.constant, low, high);
  Value value = materialize(index);
  value = op<arith::MaxSIOp>(value, materialize(low));
  return op<arith::MinSIOp>(value, materialize(high));
}

Value Emitter::isLess(const Index &a, const Index &b) {
  Value left = materialize(a);
  return op<arith::CmpIOp>(arith::CmpIPredicate::ult, left, materialize(b));
}

Position Emitter::delinearize(Index offset, const Dims &shape) {
  Position position(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    bool isOutermost = shape.takeFront(axis).product() == 1;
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
  if (count.isConstant() && count.constant.getStatic() <= 1)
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
Emitter::unrolledLoop(Dim count, int64_t factor, Values carried,
                      function_ref<Values(const Index &, Values)> body) {
  auto repeat = [&](const Index &first, int64_t times, Values values) {
    for (int64_t i = 0; i < times; ++i)
      values = body(first + i, std::move(values));
    return values;
  };
  carried = loop(0, floorDiv(count, factor), carried,
                 [&](const Index &i, Values values) {
                   return repeat(i * factor, factor, std::move(values));
                 });
  Dim rest = floorMod(count, factor);
  return rest.isStatic()
             ? repeat(count - rest, rest.getStatic(), std::move(carried))
             : loop(count - rest, count, carried, body);
}

void Emitter::forEachPiece(int64_t total, int64_t piece,
                           function_ref<void(const Index &, int64_t)> body) {
  loop(0, total / piece, [&](const Index &i) { body(i * piece, piece); });
  if (int64_t rest = total % piece)
    body(total - rest, rest);
}

void Emitter::forEachPiece(Index begin, const Index &end, int64_t piece,
                           function_ref<void(const Index &, int64_t)> body) {
  for (;; piece = piece > 4 ? 4 : 1) {
    Index count = divide(end - begin, piece);
    loop(0, count, [&](const Index &i) { body(begin + i * piece, piece); });
    if (piece == 1)
      return;
    begin = begin + count * piece;
  }
}

void Emitter::withPiece(const Index &which, Dim total, int64_t piece,
                        function_ref<void(const Index &, int64_t)> body) {
  Dim whole = floorDiv(total, piece);
  int64_t rest = floorMod(total, piece).getStatic();
  auto emitWhole = [&] { body(whole == 1 ? Index() : which * piece, piece); };
  auto emitRest = [&] { body(total - rest, rest); };
  if (rest == 0)
    return emitWhole();
  if (whole == 0)
    return emitRest();
  when(isLess(which, whole), emitWhole, emitRest);
}

Type Emitter::getPointerType() {
  return LLVM::LLVMPointerType::get(getContext());
}

Value Emitter::toAddressWidth(const Index &bytes) {
  return op<arith::IndexCastOp>(getIntegerType(isa.getPointerBits()),
                                materialize(bytes));
}

Value Emitter::address(Value base, Type element, const Index &offset) {
  Index bytes = offset.at(0) * getElementBytes(element);
  auto advance = [&](const Index &amount) {
    Value distance = toAddressWidth(amount);
    base = op<LLVM::GEPOp>(getPointerType(), getI8Type(), base, distance);
  };
  // The constant comes last, so that neighbouring accesses share a register.
  int64_t displacement = bytes.constant.getConstant();
  bytes.constant -= displacement;
  if (!bytes.isConstant())
    advance(bytes);
  if (displacement)
    advance(displacement);
  return base;
}

static Type getStoredType(Type type) {
  if (!getElementTypeOrSelf(type).isInteger(1))
    return type;
  Type byte = IntegerType::get(type.getContext(), 8);
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(byte) : byte;
}

Value Emitter::load(Type type, Value base, const Index &offset) {
  Type element = getElementTypeOrSelf(type), stored = getStoredType(type);
  Value value = op<LLVM::LoadOp>(stored, address(base, element, offset),
                                 getElementBytes(element));
  if (stored == type)
    return value;
  return op<arith::CmpIOp>(arith::CmpIPredicate::ne, value, zero(stored));
}

void Emitter::store(Value value, Value base, const Index &offset) {
  Type element = getElementTypeOrSelf(value);
  Type stored = getStoredType(value.getType());
  if (stored != value.getType())
    value = op<arith::ExtUIOp>(stored, value);
  // LLVM 22 stores the wrong three bytes if they were narrowed from 64 bits.
  if (isa.architecture == llvm::Triple::aarch64 &&
      stored == VectorType::get(3, getI8Type())) {
    store(resize(value, 2), base, offset);
    return store(op<vector::ExtractOp>(value, 2), base, offset + 2);
  }
  LLVM::StoreOp::create(*this, value, address(base, element, offset),
                        getElementBytes(element));
}

void Emitter::copy(Value source, Value target, Dim bytes) {
  LLVM::MemcpyOp::create(*this, target, source, toAddressWidth(bytes),
                         /*isVolatile=*/false);
}

void Emitter::prefetch(Value base, Type element, const Index &offset) {
  if (isa.isForMicrocontrollers())
    return;
  LLVM::Prefetch::create(*this, address(base, element, offset), /*rw=*/0,
                         /*hint=*/2, /*cache=*/1);
}

Value Emitter::callContext(Value context, size_t offset, Type result,
                           ValueRange arguments) {
  SmallVector<Value> all{context};
  llvm::append_range(all, arguments);
  Type signature = getFunctionType(ValueRange(all),
                                   result ? TypeRange(result) : TypeRange());
  Value pointer =
      op<LLVM::LoadOp>(getPointerType(), getField<nn_context>(context, offset));
  Value callee = UnrealizedConversionCastOp::create(*this, signature, pointer)
                     .getResult(0);
  auto call = func::CallIndirectOp::create(*this, callee, all);
  return result ? call.getResult(0) : Value();
}

Value Emitter::getData(StringRef bytes) {
  Operation *&global = globals.byContents[bytes];
  if (!global) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(globals.module.getBody());
    global = LLVM::GlobalOp::create(
        *this, LLVM::LLVMArrayType::get(getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "data." + std::to_string(globals.byContents.size()),
        getStringAttr(bytes), /*alignment=*/8);
  }
  return op<LLVM::AddressOfOp>(cast<LLVM::GlobalOp>(global));
}

Value Emitter::lookUp(Type element, ArrayRef<double> table,
                      const Index &index) {
  std::string bytes;
  for (double entry : table) {
    int64_t bits = element.isFloat()
                       ? std::bit_cast<int32_t>(static_cast<float>(entry))
                       : static_cast<int64_t>(entry);
    bytes.append(reinterpret_cast<const char *>(&bits),
                 getElementBytes(element));
  }
  return load(element, getData(bytes), index);
}

Value Emitter::hide(Value value) {
  return LLVM::InlineAsmOp::create(
             *this, value.getType(), value, "",
             llvm::isa<VectorType>(value.getType()) ? "=v,0" : "=r,0",
             /*has_side_effects=*/false, /*is_align_stack=*/false,
             LLVM::TailCallKind::None, nullptr, nullptr)
      .getRes();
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
  return shuffle(vector, zero(vector.getType()), lanes,
                 [&](int64_t lane) { return std::min(lane, own); });
}

Value Emitter::like(Value other, double value) {
  Type element = getElementTypeOrSelf(other);
  Attribute number =
      element.isFloat()
          ? Attribute(getFloatAttr(element, value))
          : getIntegerAttr(element,
                           APInt(64, static_cast<int64_t>(value), true)
                               .trunc(element.getIntOrFloatBitWidth()));
  return op<arith::ConstantOp>(
      DenseElementsAttr::get(cast<VectorType>(other.getType()), number));
}

Value Emitter::reinterpret(Value vector, Type element) {
  auto type = cast<VectorType>(vector.getType());
  if (type.getElementType() == element)
    return vector;
  int64_t bits = type.getNumElements() * type.getElementTypeBitWidth();
  return op<vector::BitCastOp>(
      VectorType::get(bits / element.getIntOrFloatBitWidth(), element), vector);
}

Value Emitter::extend(Value vector, Type element, bool isUnsigned) {
  VectorType type = cast<VectorType>(vector.getType()).clone(element);
  if (type == vector.getType())
    return vector;
  return isUnsigned ? op<arith::ExtUIOp>(type, vector)
                    : op<arith::ExtSIOp>(type, vector);
}

Value Emitter::shuffle(Value first, Value second, int64_t lanes,
                       function_ref<int64_t(int64_t)> pick) {
  return op<vector::ShuffleOp>(first, second,
                               llvm::map_to_vector(llvm::seq(lanes), pick));
}

Value Emitter::join(ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  Value first = join(vectors.take_front(vectors.size() / 2));
  return shuffle(first, join(vectors.drop_front(vectors.size() / 2)),
                 2 * cast<VectorType>(first.getType()).getNumElements(),
                 [](int64_t lane) { return lane; });
}

// Each round shuffles the two halves of the rows into each other.
Emitter::Values Emitter::transpose(Values rows) {
  int64_t size = std::ssize(rows);
  // Each round swaps one bit of the row with that of the lane, and so most stay
  // within 128 bits.
  for (int64_t bit = 1; bit < size; bit *= 2)
    rows = llvm::map_to_vector(llvm::seq(size), [&](int64_t row) {
      return shuffle(
          rows[row & ~bit], rows[row | bit], size, [&](int64_t lane) {
            return (lane & bit ? size : 0) + (lane & ~bit) + (row & bit);
          });
    });
  return rows;
}

Value Emitter::multiplyAdd(Value x, Value y, Value addend) {
  if (getElementTypeOrSelf(x).isFloat())
    return addend ? op<vector::FMAOp>(x, y, addend) : op<arith::MulFOp>(x, y);
  Value product = op<arith::MulIOp>(x, y);
  return addend ? op<arith::AddIOp>(product, addend) : product;
}

} // namespace nn::cpu
