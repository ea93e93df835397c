#include "CodeGen/Common/Tolerances.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_CPUWIDENTOLERANCES
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

namespace {
struct CPUWidenTolerances
    : nn::impl::CPUWidenTolerancesBase<CPUWidenTolerances> {
  using Base::Base;

  void runOnOperation() override {
    for (DeviceOp device : getOperation().getOps<DeviceOp>())
      widenTolerance(device, precision);
  }
};
} // namespace
