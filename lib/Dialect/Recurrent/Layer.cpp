#include "Layer.h"

#include "mlir/IR/TypeUtilities.h"
#include "nn/Dialect/Quantization.h"

using namespace mlir;

namespace nn::recurrent {

Shape ShapeCheck::require(Value tensor, const Twine &role,
                          ArrayRef<int64_t> shape) {
  if (hasFailed())
    return Shape(shape);
  if (!tensor)
    b.emitError() << role << " cannot be left out";
  else if (!elementTypeOf(tensor).isF32())
    b.emitError() << role << " must be float32 or quantised, not "
                  << elementTypeOf(tensor);
  else if (!typeOf(tensor).hasStaticShape() ||
           mlir::failed(verifyCompatibleShape(shapeOf(tensor), shape)))
    b.emitError() << role << " must have shape " << formatList(shape)
                  << ", not " << formatList(shapeOf(tensor));
  else
    return Shape(shapeOf(tensor));
  failed = true;
  return Shape(shape);
}

ShapeCheck::Sizes ShapeCheck::require(const Sequence &sequence) {
  Shape shape = require(sequence.input, "the input", {kAny, kAny, kAny});
  if (!hasFailed() && (shape[0] < 1 || shape[0] > kMaxTimeSteps)) {
    b.emitError() << "a sequence must have from 1 to " << kMaxTimeSteps
                  << " steps, not " << shape[0]
                  << "; the state carries over, so a long one can run in parts";
    failed = true;
  }
  if (!sequence.auxInput)
    return {shape[1], shape[2], 0};
  return {shape[1], shape[2],
          require(sequence.auxInput, "the auxiliary input",
                  {shape[0], shape[1], kAny})[2]};
}

Value multiply(GraphBuilder &b, Value input, Value weights, InputRange range) {
  auto product = [&](Value rows) {
    return b.make<MatMulOp>(rows, weights, Value(), /*transposeRhs=*/true);
  };
  if (range == InputRange::Unchanged)
    return product(input);
  return multiplyInDynamicRange(b, input, /*outerAxes=*/1,
                                range == InputRange::Asymmetric, product);
}

Value add(GraphBuilder &b, Value sum, Value term) {
  return term ? b.make<AddOp>(sum, term) : sum;
}

Value clip(GraphBuilder &b, Value value, std::optional<Interval> bounds) {
  return bounds ? b.clamp(value, bounds->first, bounds->second) : value;
}

Value roundTo(GraphBuilder &b, Value value, Type element) {
  return element ? dequantize(b, quantize(b, value, element)) : value;
}

Value roundLike(GraphBuilder &b, Value value, Value state) {
  Value stored = getQuantizedSource(state);
  return roundTo(b, value, stored ? elementTypeOf(stored) : Type());
}

Value projectInputs(GraphBuilder &b, const Sequence &sequence, Value weights,
                    Value auxWeights, InputRange range) {
  auto project = [&](Value input, Value matrix) {
    ArrayRef<int64_t> shape = shapeOf(input);
    return multiply(b, b.reshape(input, {shape[0] * shape[1], shape[2]}),
                    matrix, range);
  };
  Value products = project(sequence.input, weights);
  if (!sequence.auxInput)
    return products;
  return add(b, products, project(sequence.auxInput, auxWeights));
}

FailureOr<Value> unroll(GraphBuilder &b, const Sequence &sequence,
                        Value projected, function_ref<Value(Value)> step) {
  int64_t steps = shapeOf(sequence.input)[0];
  int64_t batch = shapeOf(sequence.input)[1];
  SmallVector<Value> outputs(steps);
  for (int64_t i = 0; i < steps && !b.hasFailed(); ++i) {
    int64_t time = sequence.isReversed ? steps - 1 - i : i;
    outputs[time] = step(
        b.slice(projected, {time * batch, 0}, {batch, shapeOf(projected)[1]}));
  }
  if (b.hasFailed())
    return failure();
  Value all =
      b.reshape(b.concat(outputs, 0), {steps, batch, shapeOf(outputs[0])[1]});
  if (!all)
    return failure();
  return all;
}

} // namespace nn::recurrent
