#include "Layer.h"

#include "mlir/IR/TypeUtilities.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Movement.h"
#include "nn/Builders/Quantization.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::recurrent {

/// Unrolling makes compile time grow with the length of a sequence.
constexpr int64_t kMaxUnrolledSteps = 4096;

Shape ShapeCheck::require(Value tensor, const Twine &role,
                          ArrayRef<int64_t> shape, bool isSequence) {
  if (hasFailed())
    return Shape(shape);
  if (!tensor)
    b.emitError() << role << " cannot be left out";
  else if (!elementTypeOf(tensor).isF32())
    b.emitError() << role << " must be float32 or quantised, not "
                  << elementTypeOf(tensor);
  else if (mlir::failed(verifyCompatibleShape(shapeOf(tensor), shape)))
    b.emitError() << role << " must have shape " << formatList(shape)
                  << ", not " << formatList(shapeOf(tensor));
  else if (!dimsOf(tensor).dropFront(isSequence).isStatic())
    b.emitError() << role << " must have a static shape, not "
                  << formatList(dimsOf(tensor))
                  << "; fix the sizes that it depends on with --input-shape";
  else
    return Shape(shapeOf(tensor));
  failed = true;
  return Shape(shape);
}

ShapeCheck::Sizes ShapeCheck::require(const Sequence &sequence) {
  Shape shape = require(sequence.input, "the input", {kAny, kAny, kAny},
                        /*isSequence=*/true);
  if (!sequence.auxInput)
    return {shape[1], shape[2], 0};
  return {shape[1], shape[2],
          require(sequence.auxInput, "the auxiliary input",
                  {shape[0], shape[1], kAny}, /*isSequence=*/true)[2]};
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
  Dim rows = dimsOf(sequence.input).dropBack().product();
  auto project = [&](Value input, Value matrix) {
    return multiply(b, b.reshape(input, {rows, dimsOf(input)[2]}), matrix,
                    range);
  };
  Value products = project(sequence.input, weights);
  if (!sequence.auxInput)
    return products;
  return add(b, products, project(sequence.auxInput, auxWeights));
}

static FailureOr<Value> unroll(GraphBuilder &b, const Sequence &sequence,
                               Value projected,
                               function_ref<Value(Value)> step) {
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

static FailureOr<Value> loop(GraphBuilder &b, const Sequence &sequence,
                             Value projected, ArrayRef<Value *> states,
                             function_ref<Value(Value)> step) {
  Dim steps = dimsOf(sequence.input)[0], batch = dimsOf(sequence.input)[1];
  auto getStates = [&] { return Values(llvm::make_pointee_range(states)); };
  Values initial = getStates();
  // States are carried as real numbers, which rounding again does not change.
  auto setStates = [&](ValueRange values) {
    for (auto [state, value, first] : llvm::zip(states, values, initial))
      *state = roundLike(b, value, first);
  };
  FailureOr<Values> results = buildCountedLoop(
      b, steps, initial,
      [&](GraphBuilder &inner, Dim iteration,
          ValueRange carried) -> FailureOr<Iteration> {
        OpBuilder::InsertionGuard guard(b);
        b.restoreInsertionPoint(inner.saveInsertionPoint());
        setStates(carried);
        Dim time = sequence.isReversed ? steps - 1 - iteration : iteration;
        Value output = step(sliceAxis(b, projected, 0, time * batch, batch));
        if (b.hasFailed())
          return failure();
        return Iteration{nullptr, getStates(), {output}};
      });
  if (failed(results))
    return failure();
  setStates(*results);
  Value all = results->back();
  if (sequence.isReversed)
    all = sliceAxis(b, all, 0, steps - 1, steps, -1);
  if (b.hasFailed())
    return failure();
  return all;
}

FailureOr<Value> forEachStep(GraphBuilder &b, const Sequence &sequence,
                             Value projected, ArrayRef<Value *> states,
                             function_ref<Value(Value)> step) {
  if (b.hasFailed())
    return failure();
  int64_t steps = shapeOf(sequence.input)[0];
  return steps >= 1 && steps <= kMaxUnrolledSteps
             ? unroll(b, sequence, projected, step)
             : loop(b, sequence, projected, states, step);
}

} // namespace nn::recurrent
