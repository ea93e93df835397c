#include "nn/Builders/Quantization.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Expr.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn {

Value toStorage(GraphBuilder &b, Value value) {
  std::optional<Quantization> type =
      value ? Quantization::of(value) : std::nullopt;
  if (!type)
    return value;
  if (ElementsAttr data = getConstantElements(value))
    return b.constant(typeOf(value).clone(type->storage), data);
  return b.makeAs<StorageCastOp>(type->storage, value);
}

Value scaleIntegers(GraphBuilder &b, Value integers, ArrayRef<double> scales,
                    int64_t axis) {
  if (b.hasFailed())
    return {};
  auto storage = cast<IntegerType>(elementTypeOf(integers));
  ElementsAttr data = getConstantElements(integers);
  // MLIR's quantised types have no 64-bit storage.
  if (data && storage.isSignless() && storage.getWidth() <= 32) {
    Quantization type = Quantization::storedAs(storage);
    type.scales.assign(scales);
    type.zeroPoints.assign(scales.size(), 0);
    if (scales.size() > 1)
      type.axis = axis;
    return dequantize(b,
                      b.constant(typeOf(integers).clone(type.getType()), data));
  }
  Shape shape(rankOf(integers) - axis, 1);
  shape.front() = std::ssize(scales);
  Expr steps = Expr(b, integers).toReal();
  return steps * b.floats(shape, llvm::to_vector_of<float>(scales));
}

Value concatWeights(GraphBuilder &b, ValueRange weights) {
  if (b.hasFailed())
    return {};
  std::optional<Quantization> joined;
  SmallVector<Value> stored;
  for (Value matrix : weights) {
    Value source = getQuantizedSource(matrix);
    ElementsAttr data = source ? getConstantElements(source) : nullptr;
    if (!data || rankOf(source) == 0)
      return b.concat(weights, 0);
    Quantization own = *Quantization::of(source);
    if (!joined)
      joined = Quantization{own.storage, own.min, own.max, {}, {}, 0};
    if (own.storage != joined->storage || own.axis.value_or(0) != 0)
      return b.concat(weights, 0);
    joined->min = std::min(joined->min, own.min);
    joined->max = std::max(joined->max, own.max);
    for (int64_t channel = 0; channel < shapeOf(source)[0]; ++channel) {
      joined->scales.push_back(own.getScale(channel));
      joined->zeroPoints.push_back(own.getZeroPoint(channel));
    }
    stored.push_back(b.constant(cast<RankedTensorType>(data.getType()), data));
  }
  Value all = b.concat(stored, 0);
  if (!all || joined->scales.empty())
    return b.concat(weights, 0);
  return dequantize(b, b.constant(typeOf(all).clone(joined->getType()),
                                  getConstantElements(all)));
}

Value multiplyInDynamicRange(GraphBuilder &b, Value input, int64_t outerAxes,
                             bool isAsymmetric,
                             function_ref<Value(Value)> multiply) {
  if (b.hasFailed())
    return {};
  Shape axes = llvm::to_vector(llvm::seq(outerAxes, rankOf(input)));
  auto reduce = [&](Value x, Reduction kind) {
    return b.make<ReduceOp>(x, kind, axes);
  };
  // The range includes zero. The zero point only shifts the stored integers,
  // and is taken off again before they are multiplied, so it is left out.
  Value range;
  if (isAsymmetric) {
    Value high = b.clamp(reduce(input, Reduction::Max), 0, INFINITY);
    range = b.make<SubOp>(high,
                          b.clamp(reduce(input, Reduction::Min), -INFINITY, 0));
  } else {
    range = reduce(b.make<AbsOp>(input), Reduction::Max);
  }
  int64_t steps = isAsymmetric ? 255 : 127;
  Value scale = b.clamp(b.make<DivOp>(range, b.scalar(steps)),
                        std::numeric_limits<float>::min(), INFINITY);
  Value inverse = b.make<DivOp>(b.scalar(1), scale);
  Type integers = Quantization{b.getI16Type(), -steps, steps}.getType();
  Value rounded =
      dequantize(b, quantize(b, b.make<MulOp>(input, inverse), integers));
  return b.hasFailed() ? Value() : b.make<MulOp>(multiply(rounded), scale);
}

} // namespace nn
