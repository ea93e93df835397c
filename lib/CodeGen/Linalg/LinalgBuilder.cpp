#include "Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace nn;

/// Where an operand of shape `from` is read for each position in `to`.
static AffineMap broadcastMap(MLIRContext *context, ArrayRef<int64_t> from,
                              ArrayRef<int64_t> to) {
  SmallVector<AffineExpr> position;
  for (auto [axis, size] : llvm::enumerate(from)) {
    size_t target = axis + to.size() - from.size();
    position.push_back(size == to[target] ? getAffineDimExpr(target, context)
                                          : getAffineConstantExpr(0, context));
  }
  return AffineMap::get(to.size(), 0, position, context);
}

Value LinalgBuilder::generic(Value output, ValueRange inputs,
                             ArrayRef<AffineMap> maps,
                             ArrayRef<int64_t> reducedAxes, Body body) {
  SmallVector iterators(maps.back().getNumDims(),
                        utils::IteratorType::parallel);
  for (int64_t axis : reducedAxes)
    iterators[axis] = utils::IteratorType::reduction;
  auto result = linalg::GenericOp::create(*this, output.getType(), inputs,
                                          output, maps, iterators);
  InsertionGuard guard(*this);
  Block *block = createBlock(&result.getRegion());
  for (Value operand : result->getOperands())
    block->addArgument(getStorageType(elementTypeOf(operand)), getLoc());
  linalg::YieldOp::create(*this, body(block->getArguments()));
  return result.getResult(0);
}

Value LinalgBuilder::map(RankedTensorType type, ValueRange inputs,
                         ArrayRef<AffineMap> maps, Body body) {
  SmallVector<AffineMap> allMaps(maps);
  allMaps.push_back(getMultiDimIdentityMap(type.getRank()));
  Value output = op<tensor::EmptyOp>(type.getShape(),
                                     getStorageType(type.getElementType()));
  return generic(output, inputs, allMaps, {}, [&](ValueRange elements) {
    return body(elements.drop_back());
  });
}

Value LinalgBuilder::map(RankedTensorType type, ValueRange inputs, Body body) {
  auto maps = llvm::map_to_vector(inputs, [&](Value input) {
    return broadcastMap(getContext(), shapeOf(input), type.getShape());
  });
  return map(type, inputs, maps, body);
}

SmallVector<Value> LinalgBuilder::position(int64_t rank) {
  return llvm::map_to_vector(
      llvm::seq(rank), [&](int64_t axis) { return op<linalg::IndexOp>(axis); });
}

Value LinalgBuilder::generate(RankedTensorType type, Body body) {
  return map(type, {},
             [&](ValueRange) { return body(position(type.getRank())); });
}

Value LinalgBuilder::filledWithIdentity(RankedTensorType type,
                                        arith::AtomicRMWKind kind) {
  Attribute identity =
      arith::getIdentityValueAttr(kind, type.getElementType(), *this, getLoc());
  // The identity of maxnumf is NaN, but an empty maximum is -infinity.
  if (kind == arith::AtomicRMWKind::maxnumf)
    identity = getFloatAttr(type.getElementType(), -INFINITY);
  if (kind == arith::AtomicRMWKind::minnumf)
    identity = getFloatAttr(type.getElementType(), INFINITY);
  return op<arith::ConstantOp>(DenseElementsAttr::get(type, identity));
}

Value LinalgBuilder::reduce(Value input, ArrayRef<int64_t> axes,
                            arith::AtomicRMWKind kind) {
  Shape shape(shapeOf(input));
  for (int64_t axis : axes)
    shape[axis] = 1;
  auto type =
      RankedTensorType::get(shape, getStorageType(elementTypeOf(input)));
  Shape reduced = llvm::filter_to_vector(
      axes, [&](int64_t axis) { return shapeOf(input)[axis] != 1; });
  return generic(filledWithIdentity(type, kind), input,
                 {getMultiDimIdentityMap(shape.size()),
                  broadcastMap(getContext(), shape, shapeOf(input))},
                 reduced, [&](ValueRange x) {
                   if (reduced.empty())
                     return x[0];
                   return arith::getReductionOp(kind, *this, getLoc(), x[1],
                                                x[0]);
                 });
}

Value LinalgBuilder::reduceGenerated(Type element, ArrayRef<int64_t> space,
                                     ArrayRef<int64_t> axes,
                                     arith::AtomicRMWKind kind, Body body) {
  AffineMap all = getMultiDimIdentityMap(space.size());
  AffineMap kept = all.dropResults(axes);
  AffineMap reduced = all.getSubMap(llvm::to_vector_of<unsigned>(axes));
  // Linalg takes its loops' sizes from operands, so this one has only a shape.
  Value extents = op<tensor::EmptyOp>(reduced.compose(space), element);
  Value output = filledWithIdentity(
      RankedTensorType::get(kept.compose(space), element), kind);
  return generic(output, extents, {reduced, kept}, axes, [&](ValueRange x) {
    return arith::getReductionOp(kind, *this, getLoc(), x[1],
                                 body(position(space.size())));
  });
}

Value LinalgBuilder::number(Type type, double value) {
  if (isa<FloatType>(type))
    return op<arith::ConstantOp>(getFloatAttr(type, value));
  return op<arith::ConstantOp>(
      getIntegerAttr(type, static_cast<int64_t>(value)));
}

Value LinalgBuilder::scale(Value position, int64_t factor, int64_t offset) {
  if (factor != 1)
    position = op<arith::MulIOp>(position, index(factor));
  return offset ? op<arith::AddIOp>(position, index(offset)) : position;
}

Value LinalgBuilder::toFloat(Value position) {
  return op<arith::SIToFPOp>(getF32Type(),
                             op<arith::IndexCastOp>(getI32Type(), position));
}

// A compare and a select are one instruction, and let NaN through.
Value LinalgBuilder::clamp(Value x, float min, float max) {
  auto limit = [&](arith::CmpFPredicate beyond, float value) {
    Value bound = like(x, value);
    x = op<arith::SelectOp>(op<arith::CmpFOp>(beyond, x, bound), bound, x);
  };
  if (min > -INFINITY)
    limit(arith::CmpFPredicate::OLT, min);
  if (max < INFINITY)
    limit(arith::CmpFPredicate::OGT, max);
  return x;
}

Value LinalgBuilder::activate(Value x, Activation activation) {
  auto [min, max] = getBounds(activation);
  return clamp(x, min, max);
}

Value LinalgBuilder::load(Value tensor, ValueRange position,
                          ArrayRef<int64_t> checked, Value otherwise) {
  Type element = getStorageType(elementTypeOf(tensor));
  if (checked.empty())
    return op<tensor::ExtractOp>(element, tensor, position);
  if (typeOf(tensor).getNumElements() == 0)
    return otherwise;
  return op<LoadOp>(element, tensor, position, otherwise, checked);
}
