#include "nn/CodeGen/CPU/Isa.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Schedule.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/TargetParser/Host.h"

namespace nn {
#define GEN_PASS_DEF_CPUSELECTISAS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

static std::string getHostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
    if (isPresent)
      features.AddFeature(name);
  return features.getString();
}

namespace {
struct CPUSelectIsas : nn::impl::CPUSelectIsasBase<CPUSelectIsas> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Triple host(llvm::sys::getProcessTriple());
    llvm::Triple triple =
        target.empty() ? host : llvm::Triple(llvm::Triple::normalize(target));
    FailureOr<SmallVector<StringRef>> isas = select(triple, host);
    if (failed(isas))
      return signalPassFailure();

    auto b = OpBuilder::atBlockEnd(module.getBody());
    auto copies = ModuleOp::create(b, module.getLoc());
    copies->setAttr(kIsasAttr, b.getStrArrayAttr(*isas));
    copies->setAttr(kTripleAttr, b.getStringAttr(triple.str()));
    if (!cpu.empty())
      copies->setAttr(kTuneAttr, b.getStringAttr(getCpuName()));
    for (RegionOp region : module.getOps<RegionOp>())
      if (!getCustomOp(region))
        copies.push_back(region.clone());
  }

  bool hasIntegerProducts() {
    return getOperation()
        .walk([](Operation *op) {
          return op->hasTrait<Contraction>() &&
                         !elementTypeOf(op->getOperand(1)).isFloat()
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  }

  std::string getCpuName() const {
    return cpu == "native" ? llvm::sys::getHostCPUName().str() : cpu.getValue();
  }

  /// All of the target's instruction sets, or the best that `cpu` has.
  FailureOr<SmallVector<StringRef>> select(const llvm::Triple &triple,
                                           const llvm::Triple &host) {
    Location loc = getOperation().getLoc();
    const llvm::Target *backend = findTarget(triple);
    if (!backend)
      return emitError(loc) << "target '" << triple.str()
                            << "' is not supported (x86_64-linux-gnu and "
                               "aarch64-linux-gnu are)";
    bool isNative = cpu == "native";
    if (isNative && triple.getArch() != host.getArch())
      return emitError(loc)
             << "this machine's CPU is not one for '" << triple.str() << "'";
    std::unique_ptr<llvm::MCSubtargetInfo> info(
        backend->createMCSubtargetInfo(triple, "", ""));
    // A virtual machine may hide features that its CPU's name implies.
    if (isNative)
      info->setDefaultFeatures("", "", getHostFeatures());
    else if (info->isCPUStringValid(cpu))
      info->setDefaultFeatures(cpu, cpu, "");
    else if (!cpu.empty())
      return emitError(loc) << "'" << cpu << "' is not a known CPU for '"
                            << triple.str() << "'";

    SmallVector<StringRef> names;
    for (const Isa &isa : getAllIsas())
      if (isa.architecture == triple.getArch() &&
          (isa.base.empty() || hasIntegerProducts()) &&
          (cpu.empty() || !isa.runtimeFeatures ||
           info->checkFeatures(isa.features)))
        names.push_back(isa.name);
    if (!cpu.empty())
      names.truncate(1);
    return names;
  }
};
} // namespace
