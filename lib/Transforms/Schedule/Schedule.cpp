#include "nn/Dialect/IR/Schedule.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_SCHEDULE
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static bool isPartitioned(func::FuncOp function) {
  return function->hasAttrOfType<PreferenceAttr>(kPreferenceAttr) &&
         function.getBody().hasOneBlock();
}

static ScheduleOp convert(func::FuncOp function) {
  IRRewriter rewriter(function);
  auto schedule = ScheduleOp::create(
      rewriter, function.getLoc(), function.getNameAttr(),
      function.getFunctionTypeAttr(),
      function->getAttrOfType<PreferenceAttr>(kPreferenceAttr), IntegerAttr(),
      function.getArgAttrsAttr(), function.getResAttrsAttr());
  for (StringRef name : {kEntryAttr, kPlanOfAttr, kTimedAttr})
    if (Attribute kept = function->getAttr(name))
      schedule->setAttr(name, kept);
  schedule.getBody().takeBody(function.getBody());
  function.erase();
  Operation *terminator = schedule.front().getTerminator();
  rewriter.setInsertionPoint(terminator);
  rewriter.replaceOpWithNewOp<YieldOp>(terminator, terminator->getOperands());
  return schedule;
}

namespace {
struct Schedule : nn::impl::ScheduleBase<Schedule> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<func::FuncOp> plans;
    for (auto entry : findEntries<func::FuncOp>(module))
      plans.append(findPlans(entry));
    if (plans.empty() || !llvm::all_of(plans, isPartitioned)) {
      emitError(module.getLoc(), "the model needs nn-partition to run first");
      return signalPassFailure();
    }
    auto schedules = llvm::map_to_vector(plans, convert);
    SymbolTable regions(module);
    for (ScheduleOp schedule : schedules) {
      schedule.walk([&](StepOp step) {
        auto resident =
            llvm::map_to_vector(step.getResults(), [&](Value result) {
              return canStayOnDevice(result, regions);
            });
        if (llvm::is_contained(resident, true))
          step.setResident(resident);
      });
    }
  }
};
} // namespace
