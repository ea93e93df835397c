#include "nn/Dialect/Utils/Quantization.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

std::optional<Quantization> Quantization::of(Type element) {
  if (!isQuantized(element))
    return std::nullopt;
  auto type = cast<quant::QuantizedType>(element);
  Quantization result{IntegerType::get(type.getContext(),
                                       type.getStorageTypeIntegralWidth(),
                                       type.isSigned() ? IntegerType::Signless
                                                       : IntegerType::Unsigned),
                      type.getStorageTypeMin(), type.getStorageTypeMax()};
  if (auto whole = dyn_cast<quant::UniformQuantizedType>(type)) {
    result.scales = {whole.getScale()};
    result.zeroPoints = {whole.getZeroPoint()};
    return result;
  }
  auto perAxis = cast<quant::UniformQuantizedPerAxisType>(type);
  result.scales.assign(perAxis.getScales());
  result.zeroPoints.assign(perAxis.getZeroPoints());
  result.axis = perAxis.getQuantizedDimension();
  return result;
}

Quantization Quantization::storedAs(IntegerType storage) {
  unsigned bits = storage.getWidth();
  if (storage.isUnsigned())
    return {storage, 0, static_cast<int64_t>(llvm::maxUIntN(bits))};
  return {storage, llvm::minIntN(bits), llvm::maxIntN(bits)};
}

Type Quantization::getType() const {
  unsigned flags = storage.isUnsigned() ? 0 : quant::QuantizationFlags::Signed;
  Type stored = getStorageType(storage);
  Type real = Float32Type::get(storage.getContext());
  if (axis)
    return quant::UniformQuantizedPerAxisType::get(flags, stored, real, scales,
                                                   zeroPoints, *axis, min, max);
  return quant::UniformQuantizedType::get(flags, stored, real, scales[0],
                                          zeroPoints[0], min, max);
}

void nn::forEachCentred(Value constant,
                        function_ref<void(int64_t, int64_t)> visit) {
  Quantization type = *Quantization::of(constant);
  ConstantBytes data(getConstantElements(constant));
  ArrayRef<int64_t> shape = shapeOf(constant);
  int64_t stride = type.axis ? getStrides(shape)[*type.axis] : 1;
  int64_t channels = std::ssize(type.scales);
  unsigned bits = type.storage.getWidth();
  const char *next = data.bytes().data();
  for (int64_t i = 0, count = countElements(shape); i < count; ++i) {
    int64_t stored = 0;
    std::memcpy(&stored, std::exchange(next, next + bits / 8), bits / 8);
    if (!type.storage.isUnsigned())
      stored = llvm::SignExtend64(stored, bits);
    int64_t channel = type.axis ? i / stride % channels : 0;
    visit(stored - type.zeroPoints[channel], channel);
  }
}

Value nn::getQuantizedSource(Value real) {
  auto op = real ? real.getDefiningOp<DequantizeOp>() : nullptr;
  return op ? op.getInput() : Value();
}

Value nn::dequantize(GraphBuilder &b, Value value) {
  if (!value || !isQuantized(elementTypeOf(value)))
    return value;
  return b.makeAs<DequantizeOp>(b.getF32Type(), value);
}

Value nn::quantize(GraphBuilder &b, Value real, Type element) {
  Value source = getQuantizedSource(real);
  if (source && elementTypeOf(source) == element)
    return source;
  return b.makeAs<QuantizeOp>(element, real);
}

Value nn::concatWeights(GraphBuilder &b, ValueRange weights) {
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

Value nn::multiplyInDynamicRange(GraphBuilder &b, Value input,
                                 int64_t outerAxes, bool isAsymmetric,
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
