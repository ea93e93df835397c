#include "Report.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "nn/CodeGen/CPU/Isa.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Formats/ReportPage.h"
#include "nn/Support/Notes.h"

using namespace mlir;
using namespace nn;
namespace json = llvm::json;

constexpr StringLiteral kPage =
#include "nn/Compiler/Report.html.inc"
    ;
constexpr StringLiteral kScript =
#include "nn/Compiler/Report.js.inc"
    ;

void Report::follow(PassManager &pm, ModuleOp module) {
  // The CPU's copies of the regions are gone by the end.
  struct Collector : PassInstrumentation {
    explicit Collector(Report &report) : report(report) {}
    void runAfterPass(Pass *, Operation *op) override {
      auto region = dyn_cast<RegionOp>(op);
      if (!region || !op->hasAttr(kNotesAttr) ||
          !op->getParentOp()->hasAttr(cpu::kIsasAttr))
        return;
      std::lock_guard lock(report.mutex);
      report.scratch[region.getName().str()] = takeNotes(op);
    }
    Report &report;
  };
  setNotes(module, nullptr);
  pm.addInstrumentation(std::make_unique<Collector>(*this));
}

/// Each step's region, and the tensors between steps, with steps as their time.
static void describeMemory(ScheduleOp schedule, json::Object &plan) {
  json::Array regions, buffers;
  DenseMap<Operation *, size_t> ends;
  schedule->walk([&](Operation *op, const WalkStage &stage) {
    auto step = dyn_cast<StepOp>(op);
    if (stage.isBeforeAllRegions() && (step || isa<ControlFlowOp>(op)))
      regions.push_back(step ? step.getCallee().str() : "");
    ends[op] = regions.size() - 1;
  });
  for (Value tensor : findTemporaries(schedule).values) {
    auto step = tensor.getDefiningOp<StepOp>();
    int64_t offset =
        (*step.getOffsets())[cast<OpResult>(tensor).getResultNumber()];
    size_t last = ends[step];
    for (Operation *user : tensor.getUsers())
      last =
          std::max(last, ends[step->getBlock()->findAncestorOpInBlock(*user)]);
    buffers.push_back(
        json::Array{ends[step], last, offset, getByteSize(tensor.getType())});
  }
  plan["regions"] = std::move(regions);
  plan["buffers"] = std::move(buffers);
  plan["arena_bytes"] = schedule.getArenaBytes();
}

std::string Report::write(ModuleOp module, StringRef title) {
  json::Value notes = takeNotes(module);
  json::Value *next = notes.getAsArray()->data();
  for (ScheduleOp entry : findEntries<ScheduleOp>(module)) {
    for (auto [index, schedule] : llvm::enumerate(findPlans(entry))) {
      json::Object &plan = *next++->getAsObject();
      plan["entry"] = json::fixUTF8(getEntryName(entry));
      plan["index"] = index;
      describeMemory(schedule, plan);
    }
  }
  json::Value model = json::Object{{"title", json::fixUTF8(title)},
                                   {"plans", std::move(notes)},
                                   {"scratch", std::move(scratch)}};
  return (kPage + "<script>\n" + kScript + "</script>\n").str() +
         makeReportCall("showModel", llvm::formatv("{0}", model).str());
}
