#include "nn/Dialect/Utils/WeightCollector.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_RELEASEWEIGHTS
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

namespace {
struct ReleaseWeights : nn::impl::ReleaseWeightsBase<ReleaseWeights> {
  void runOnOperation() override {
    nn::WeightCollector(getOperation()).collect();
  }
};
} // namespace
