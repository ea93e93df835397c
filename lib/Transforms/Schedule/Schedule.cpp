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
  if (Attribute name = function->getAttr(kEntryAttr))
    schedule->setAttr(kEntryAttr, name);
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
    auto entries = findEntries<func::FuncOp>(module);
    if (entries.empty() || !llvm::all_of(entries, isPartitioned)) {
      emitError(module.getLoc(), "the model needs nn-partition to run first");
      return signalPassFailure();
    }
    auto schedules = llvm::map_to_vector(entries, convert);
    SymbolTable regions(module);
    for (ScheduleOp schedule : schedules) {
      for (StepOp step : schedule.getOps<StepOp>()) {
        auto resident =
            llvm::map_to_vector(step.getResults(), [&](Value result) {
              return canStayOnDevice(result, regions);
            });
        if (llvm::is_contained(resident, true))
          step.setResident(resident);
      }
    }
  }
};
} // namespace
