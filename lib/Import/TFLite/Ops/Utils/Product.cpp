#include "Product.h"

#include "Import/TFLite/Reader/QuantizedTypes.h"
#include "nn/Builders/Quantization.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

/// Null unless the file stores the input itself as quantised.
static Value getQuantizedInput(Node &node, size_t index) {
  return node.getStoredInput(index).type() == TensorType::FLOAT32
             ? Value()
             : getQuantizedSource(node.input(index));
}

/// An integer bias counts in steps of the input's scale times the weights',
/// whatever the file says of it. Only the number of its elements matters, not
/// its shape.
static FailureOr<Value> getBias(Node &node, const Product &product) {
  Value bias = node.input(product.bias);
  if (!bias)
    return Value();
  Dim channels = dimsOf(bias).product();
  auto storage = dyn_cast<IntegerType>(elementTypeOf(bias));
  bias = node.reshape(bias, {channels});
  Value input = getQuantizedInput(node, product.input);
  Value weights = getQuantizedInput(node, product.weights);
  if (!bias || !storage || storage.getWidth() < 32 || !input || !weights)
    return bias;

  SmallVector<double> scales = Quantization::of(weights)->scales;
  for (double &scale : scales)
    scale = toValidScale(scale * Quantization::of(input)->getScale());
  if (scales.size() > 1 && !channels.isStatic())
    bias = node.reshape(bias, {std::ssize(scales)});
  else if (scales.size() > 1 && channels != std::ssize(scales))
    return node.error() << "the weights have " << scales.size()
                        << " scales, but the bias has " << channels.str()
                        << " elements";
  return scaleIntegers(node, bias, scales, 0);
}

Value getHybridWeights(Node &node, size_t index) {
  Value weights = getQuantizedSource(node.input(index));
  ElementsAttr data = weights ? getConstantElements(weights) : nullptr;
  if (!data || !Quantization::of(weights)->storage.isUnsignedInteger(8))
    return node.input(index);
  Quantization type = *Quantization::of(weights);
  Quantization fixed = Quantization::storedAs(node.getI8Type());
  fixed.scales = type.scales;
  fixed.zeroPoints.assign(type.scales.size(), 0);
  fixed.axis = type.axis;
  return dequantize(
      node, node.constant(typeOf(weights).clone(fixed.getType()), data));
}

LogicalResult yieldProduct(Node &node, const Product &product, Value input,
                           ActivationFunctionType function,
                           BuildProduct build) {
  FailureOr<Value> bias = getBias(node, product);
  if (failed(bias) || node.hasFailed())
    return failure();
  Value weights = getQuantizedInput(node, product.weights);
  if (!weights ||
      node.getStoredInput(product.input).type() != TensorType::FLOAT32)
    return node.yieldFused(function, [&](Activation activation) {
      return build(input, node.input(product.weights), *bias, activation);
    });

  weights = getHybridWeights(node, product.weights);
  Value result = multiplyInDynamicRange(
      node, input, product.outerAxes, product.isAsymmetric, [&](Value rounded) {
        return build(rounded, weights, Value(), Activation::None);
      });
  if (result && *bias &&
      failed(node.requireEqual(dimsOf(*bias), dimsOf(result).takeBack(1),
                               "the bias has " + dimsOf(*bias)[0].str() +
                                   " elements, but there are " +
                                   dimsOf(result).back().str() +
                                   " output channels")))
    return failure();
  return node.yieldActivated(*bias ? node.make<AddOp>(result, *bias) : result,
                             function);
}

} // namespace nn::tflite
