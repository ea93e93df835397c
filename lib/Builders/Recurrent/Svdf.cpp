#include "Layer.h"

using namespace mlir;
using namespace nn;
using namespace nn::recurrent;

FailureOr<Value> nn::buildSvdf(GraphBuilder &b, const Svdf &svdf, Value input,
                               Value &state) {
  constexpr int64_t kAny = ShapeCheck::kAny;
  ShapeCheck check(b);
  Shape shape = check.require(input, "the input", {kAny, kAny});
  int64_t batch = shape[0];
  int64_t filters = check.require(svdf.featureWeights, "the feature weights",
                                  {kAny, shape[1]})[0];
  int64_t memory =
      check.require(svdf.timeWeights, "the time weights", {filters, kAny})[1];
  if (check.hasFailed())
    return failure();
  if (svdf.rank < 1 || filters % svdf.rank != 0 || memory < 1)
    return b.emitError() << "cannot make outputs of rank " << svdf.rank
                         << " from " << filters << " filters with a memory of "
                         << memory;
  int64_t units = filters / svdf.rank;
  check.allow(svdf.bias, "the bias", {units});
  check.require(state, "the state", {batch, filters * memory});
  if (check.hasFailed())
    return failure();

  Value features = multiply(b, input, svdf.featureWeights, svdf.inputRange);
  Value history = b.reshape(roundLike(b, features, state), {batch, filters, 1});
  if (memory > 1) {
    Value older = b.slice(b.reshape(state, {batch, filters, memory}), {0, 0, 1},
                          {batch, filters, memory - 1});
    history = b.concat({older, history}, 2);
  }
  state = b.reshape(history, {batch, filters * memory});

  // A unit's filters lie side by side, so one sum covers them and their memory.
  int64_t terms = svdf.rank * memory;
  Value weighted = b.make<MulOp>(b.reshape(history, {batch, units, terms}),
                                 b.reshape(svdf.timeWeights, {units, terms}));
  Value sums = b.make<ReduceOp>(weighted, Reduction::Sum, Shape{2});
  Value output = add(b, b.reshape(sums, {batch, units}), svdf.bias);
  if (b.hasFailed())
    return failure();
  return output;
}
