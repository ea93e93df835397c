#include "Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace nn;

/// Where an operand of shape `from` is read for each position in `to`.
static AffineMap broadcastMap(MLIRContext *context, const Dims &from,
                              const Dims &to) {
  SmallVector<AffineExpr> position;
  for (auto [axis, size] : llvm::enumerate(from)) {
    size_t target = axis + to.size() - from.size();
    position.push_back(size == to[target] ? getAffineDimExpr(target, context)
                                          : getAffineConstantExpr(0, context));
  }
  return AffineMap::get(to.size(), 0, position, context);
}

SmallVector<Value> LinalgBuilder::getDynamicSizes(RankedTensorType type) {
  SmallVector<Value> sizes;
  for (Dim size : dimsOf(type))
    if (!size.isStatic())
      sizes.push_back(index(size));
  return sizes;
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
  Value output = op<tensor::EmptyOp>(
      type.clone(getStorageType(type.getElementType())), getDynamicSizes(type));
  return generic(output, inputs, allMaps, {}, [&](ValueRange elements) {
    return body(elements.drop_back());
  });
}

Value LinalgBuilder::map(RankedTensorType type, ValueRange inputs, Body body) {
  Dims to = dimsOf(type);
  auto mapped = llvm::map_to_vector(inputs, [&](Value input) {
    Dims from = dimsOf(input), own = to.takeBack(from.size());
    if (llvm::equal(from, own, [](Dim a, Dim b) { return a == b || a == 1; }))
      return input;
    // No affine map says that an axis is repeated only if its size is 1.
    return generate(getTensorType(to, elementTypeOf(input)),
                    [&](ValueRange at) {
                      SmallVector<Value> source;
                      for (auto [i, size, target] :
                           llvm::zip(at.take_back(from.size()), from, own))
                        source.push_back(follow(i, size, target));
                      return load(input, source);
                    });
  });
  auto maps = llvm::map_to_vector(mapped, [&](Value input) {
    return broadcastMap(getContext(), dimsOf(input), to);
  });
  return map(type, mapped, maps, body);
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
  if (!type.hasStaticShape())
    return op<tensor::SplatOp>(type,
                               op<arith::ConstantOp>(cast<TypedAttr>(identity)),
                               getDynamicSizes(type));
  return op<arith::ConstantOp>(DenseElementsAttr::get(type, identity));
}

Value LinalgBuilder::reduce(Value input, ArrayRef<int64_t> axes,
                            arith::AtomicRMWKind kind) {
  Dims shape = dimsOf(input);
  for (int64_t axis : axes)
    shape[axis] = 1;
  auto type = getTensorType(shape, getStorageType(elementTypeOf(input)));
  Shape reduced = llvm::filter_to_vector(
      axes, [&](int64_t axis) { return shapeOf(input)[axis] != 1; });
  if (reduced.empty())
    return map(type, input, [](ValueRange x) { return x[0]; });
  return generic(filledWithIdentity(type, kind), input,
                 {getMultiDimIdentityMap(shape.size()),
                  broadcastMap(getContext(), shape, dimsOf(input))},
                 reduced, [&](ValueRange x) {
                   return arith::getReductionOp(kind, *this, getLoc(), x[1],
                                                x[0]);
                 });
}

Value LinalgBuilder::reduceGenerated(Type element, const Dims &space,
                                     ArrayRef<int64_t> axes,
                                     arith::AtomicRMWKind kind, Body body) {
  AffineMap all = getMultiDimIdentityMap(space.size());
  AffineMap kept = all.dropResults(axes);
  AffineMap reduced = all.getSubMap(llvm::to_vector_of<unsigned>(axes));
  // Linalg takes its loops' sizes from operands, so this one has only a shape.
  Value extents = op<tensor::EmptyOp>(
      Dims(applyPermutationMap<Dim>(reduced, space)).getStatic(), element);
  Value output = filledWithIdentity(
      getTensorType(applyPermutationMap<Dim>(kept, space), element), kind);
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

Value LinalgBuilder::index(Dim value) {
  if (value.isStatic())
    return op<arith::ConstantIndexOp>(value.getStatic());
  return op<DimOp>(getIndexType(), value);
}

Value LinalgBuilder::sizeLike(Value other, Dim value) {
  if (value.isStatic())
    return like(other, value.getStatic());
  Value integer = op<arith::IndexCastOp>(getI64Type(), index(value));
  return Arithmetic(*this, getI64Type()).convert(integer, other.getType());
}

Value LinalgBuilder::follow(Value position, Dim from, Dim to) {
  if (from == 1)
    return index(0);
  return from == to ? position : scale(position, minOf(from - 1, 1), 0);
}

Value LinalgBuilder::scale(Value position, Dim factor, Dim offset) {
  if (factor != 1)
    position = op<arith::MulIOp>(position, index(factor));
  return offset != 0 ? op<arith::AddIOp>(position, index(offset)) : position;
}

Value LinalgBuilder::toFloat(Value position, Type type) {
  return op<arith::SIToFPOp>(type,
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
  if (dimsOf(tensor).product() == 0)
    return otherwise;
  return op<LoadOp>(element, tensor, position, otherwise, checked);
}
