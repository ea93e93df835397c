#include "nn/Dialect/IR/Schedule.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_SCHEDULE
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

namespace {
struct Schedule : nn::impl::ScheduleBase<Schedule> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto function = module.lookupSymbol<func::FuncOp>(kModelFunction);
    auto preference =
        function ? function->getAttrOfType<PreferenceAttr>(kPreferenceAttr)
                 : nullptr;
    if (!preference || !function.getBody().hasOneBlock()) {
      emitError(module.getLoc(), "the model needs nn-partition to run first");
      return signalPassFailure();
    }

    IRRewriter rewriter(function);
    auto schedule = ScheduleOp::create(
        rewriter, function.getLoc(), function.getNameAttr(),
        function.getFunctionTypeAttr(), preference, IntegerAttr(),
        function.getArgAttrsAttr(), function.getResAttrsAttr());
    schedule.getBody().takeBody(function.getBody());
    function.erase();
    Operation *terminator = schedule.front().getTerminator();
    rewriter.setInsertionPoint(terminator);
    rewriter.replaceOpWithNewOp<YieldOp>(terminator, terminator->getOperands());

    SymbolTable regions(module);
    for (StepOp step : schedule.getOps<StepOp>()) {
      auto resident = llvm::map_to_vector(step.getResults(), [&](Value result) {
        return canStayOnDevice(result, regions);
      });
      if (llvm::is_contained(resident, true))
        step.setResident(resident);
    }
  }
};
} // namespace
