#include "Layer.h"

using namespace mlir;
using namespace nn;
using namespace nn::recurrent;

FailureOr<Value> nn::buildRnn(GraphBuilder &b, const Rnn &rnn,
                              const Sequence &sequence, Value &state) {
  ShapeCheck check(b);
  auto [batch, features, auxFeatures] = check.require(sequence);
  int64_t units = check.require(rnn.weights, "the weights",
                                {ShapeCheck::kAny, features})[0];
  if (sequence.auxInput)
    check.require(rnn.auxWeights, "the auxiliary weights",
                  {units, auxFeatures});
  check.require(rnn.recurrentWeights, "the recurrent weights", {units, units});
  check.allow(rnn.bias, "the bias", {units});
  check.require(state, "the state", {batch, units});
  if (check.hasFailed())
    return failure();

  Value projected =
      projectInputs(b, sequence, rnn.weights, rnn.auxWeights, rnn.inputRange);
  return forEachStep(
      b, sequence, add(b, projected, rnn.bias), {&state}, [&](Value input) {
        Value recurrent =
            multiply(b, state, rnn.recurrentWeights, rnn.inputRange);
        return state = roundLike(b, rnn.activation(add(b, recurrent, input)),
                                 state);
      });
}
