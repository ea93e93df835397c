// The builder's ways between tensors and sizes, and its run-time checks.

#include "nn/Dialect/Utils/GraphBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

/// More than any list of sizes has.
constexpr int64_t kMaxReadElements = 1 << 16;
/// Each of these becomes an op and a symbol.
constexpr int64_t kMaxRunTimeElements = 1024;

Value GraphBuilder::sizes(Type element, ArrayRef<int64_t> shape,
                          const Dims &values) {
  if (values.isStatic())
    return integers(element, shape, values.getStatic());
  return convert(makeAs<SizesOp>(getI64Type(), values, shape), element);
}

Value GraphBuilder::sizeLike(Value other, Dim value) {
  return failed ? Value()
                : sizes(getExpressedType(elementTypeOf(other)), {}, {value});
}

static Dim clampStatic(Dim value) {
  return value.isStatic() ? clampDim(value, -kMaxSizeValue, kMaxSizeValue)
                          : value;
}

/// The tensor and the index from which `op` copies an element of its result.
static std::optional<std::pair<Value, int64_t>> findSource(Operation *op,
                                                           int64_t index) {
  if (!isa_and_present<ReshapeOp, ConcatOp, SliceOp, TransposeOp>(op) ||
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return typeOf(operand).hasStaticShape();
      }))
    return std::nullopt;
  Value source = op->getOperand(0);
  if (isa<ReshapeOp>(op))
    return std::pair(source, index);
  Shape position =
      delinearize(index, computeSuffixProduct(shapeOf(op->getResult(0))));
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    applyPermutationToVector(
        position, invertPermutationVector(transpose.getPermutation()));
  } else if (auto slice = dyn_cast<SliceOp>(op)) {
    Dims starts = slice.getStarts(), strides = slice.getStrides();
    if (!starts.join(strides).isStatic())
      return std::nullopt;
    for (auto [place, start, stride] : llvm::zip(position, starts, strides))
      place = start.getStatic() + place * stride.getStatic();
  } else {
    uint64_t axis = cast<ConcatOp>(op).getAxis();
    for (int part = 1; position[axis] >= shapeOf(source)[axis]; ++part) {
      position[axis] -= shapeOf(source)[axis];
      source = op->getOperand(part);
    }
  }
  return std::pair(source,
                   linearize(position, computeSuffixProduct(shapeOf(source))));
}

/// Looks through what joins or reorders a list, so that its constant parts stay
/// static.
Dim GraphBuilder::readElement(Value tensor, int64_t index) {
  while (true) {
    if (std::optional<Dims> known = getKnownElements(tensor))
      return clampStatic((*known)[index]);
    auto source = findSource(tensor.getDefiningOp(), index);
    if (!source)
      break;
    std::tie(tensor, index) = *source;
  }
  // A symbol for the same element is in scope if its op is in this block.
  for (Operation *user : tensor.getUsers())
    if (auto size = dyn_cast<SizeOp>(user);
        size && size->getBlock() == getBlock() &&
        size.getIndex() == static_cast<uint64_t>(index) &&
        size.getSymbol().dependsOnValues() &&
        (getInsertionPoint() == getBlock()->end() ||
         size->isBeforeInBlock(&*getInsertionPoint())))
      return size.getSymbol();
  Dim symbol = makeValueSymbol(getContext());
  SizeOp::create(*this, tensor, index, symbol);
  return symbol;
}

/// As int32 or int64, with the greatest int64 for an unsigned one above it.
static Value toSigned(GraphBuilder &b, Value integers) {
  Type element = elementTypeOf(integers);
  if (element.isSignlessInteger(32))
    return integers;
  if (element.isUnsignedInteger(64))
    integers = b.make<MinOp>(integers, b.integers(element, {}, INT64_MAX));
  return b.convert(integers, b.getI64Type());
}

FailureOr<Dims> GraphBuilder::readDims(Value tensor) {
  if (failed)
    return failure();
  int64_t count = countElements(shapeOf(tensor));
  if (!elementTypeOf(tensor).isInteger() || count < 0 ||
      count > kMaxReadElements)
    return fail() << "needs a short list of integers whose length is known at "
                  << "compile time, not " << elementTypeOf(tensor) << " "
                  << formatList(dimsOf(tensor));
  if (std::optional<Dims> known = getKnownElements(tensor))
    return Dims(llvm::map_to_vector(*known, clampStatic));
  if (count > kMaxRunTimeElements)
    return fail() << "reads " << count << " sizes or axes at run time, past "
                  << "the limit of " << kMaxRunTimeElements;
  tensor = toSigned(*this, tensor);
  return Dims(llvm::map_to_vector(llvm::seq(count), [&](int64_t index) {
    return readElement(tensor, index);
  }));
}

void GraphBuilder::checkRange(Value integers, Dim low, Dim high,
                              const Twine &subject) {
  if (failed)
    return;
  if (!elementTypeOf(integers).isInteger()) {
    fail() << subject << " must be an integer, not " << elementTypeOf(integers);
    return;
  }
  if (std::optional<Dims> known = getKnownElements(integers)) {
    SizeRules rules;
    for (Dim value : *known) {
      if (rules.atMost(low, value) && rules.atMost(value, high))
        continue;
      fail() << subject << " is " << value.str() << ", but must lie between "
             << low.str() << " and " << high.str();
      return;
    }
    if (rules.pending.empty())
      return;
  }
  CheckOp::create(*this, toSigned(*this, integers), subject.str(), low, high);
}

void GraphBuilder::checkRange(Dim value, Dim low, Dim high,
                              const Twine &subject) {
  checkRange(sizes(getI64Type(), {}, {value}), low, high, subject);
}

void GraphBuilder::check(Value booleans, const Twine &message) {
  booleans = convert(booleans, getI1Type());
  if (failed)
    return;
  std::optional<Dims> known = getKnownElements(booleans);
  if (!known)
    CheckOp::create(*this, booleans, message.str(), Dim(1), Dim(1));
  else if (llvm::is_contained(*known, Dim(0)))
    fail() << message;
}

// Expressions can double in length with each op, or gain a symbol that every
// later kernel must be given. So a long one gets a name.
Value GraphBuilder::shortenSizes(Value value) {
  constexpr size_t maxLength = 1500, maxSymbols = 24;
  Dims dims = dimsOf(value);
  for (Dim &dim : dims) {
    Symbols symbols;
    dim.forEachSymbol([&](const Atom *symbol) { symbols.insert(symbol); });
    if (dim.isStatic() ||
        (symbols.size() <= maxSymbols && dim.str().size() <= maxLength))
      continue;
    Dim name = makeSizeSymbol(getContext());
    SizeOp::create(*this, sizes(getI64Type(), {}, {dim}), 0, name);
    dim = name;
  }
  return dims == dimsOf(value) ? value : make<ReshapeOp>(value, dims);
}
