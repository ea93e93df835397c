#include "nn/CodeGen/CPU/Isa.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Runtime/model_abi.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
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

SmallVector<const Isa *> nn::cpu::findIsasFor(const llvm::Triple &triple,
                                              StringRef cpu) {
  const llvm::Target *backend = findTarget(triple);
  if (!backend)
    return {};
  std::unique_ptr<llvm::MCSubtargetInfo> info(
      backend->createMCSubtargetInfo(triple, "", ""));
  if (triple.isAArch64())
    cpu = llvm::AArch64::resolveCPUAlias(cpu);
  // A virtual machine may hide features that its CPU's name implies.
  if (cpu == "native" && triple.getArch() == getTriple("").getArch())
    info->setDefaultFeatures("", "", getHostFeatures());
  else if (info->isCPUStringValid(cpu))
    info->setDefaultFeatures(cpu, cpu, "");
  else if (!cpu.empty())
    return {};
  auto isas = llvm::filter_to_vector(getAllIsas(), [&](const Isa *isa) {
    return isa->architecture == triple.getArch() &&
           (cpu.empty() ? !isa->isOnRequest
                        : (triple.isArch64Bit() && !isa->runtimeFeatures) ||
                              triple.isWasm() ||
                              info->checkFeatures(isa->getFeatures()));
  });
  if (cpu.empty() || isas.empty())
    return isas;
  isas.truncate(1);
  if (isas.front()->runtimeFeatures & NN_CPU_AMX)
    isas.push_back(isas.front()->base);
  return isas;
}

static void forgetWeights(Operation *op) {
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (auto data = dyn_cast<DenseResourceElementsAttr>(attribute.getValue()))
      op->setAttr(attribute.getName(), Builder(op).getZeroAttr(data.getType()));
}

namespace {
struct CPUSelectIsas : nn::impl::CPUSelectIsasBase<CPUSelectIsas> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Triple triple = getTriple(target);
    FailureOr<SmallVector<StringRef>> isas = select(triple);
    if (failed(isas))
      return signalPassFailure();

    auto b = OpBuilder::atBlockEnd(module.getBody());
    auto copies = ModuleOp::create(b, module.getLoc());
    copies->setAttr(kIsasAttr, b.getStrArrayAttr(*isas));
    copies->setAttr(kTripleAttr, b.getStringAttr(triple.str()));
    if (!cpu.empty())
      copies->setAttr(kTuneAttr, b.getStringAttr(getCpuName()));
    for (RegionOp region : module.getOps<RegionOp>()) {
      if (!getCustomOp(region))
        copies.push_back(region.clone());
      if (movesWeights && region.getDevice() == kCpuDevice)
        region.walk(forgetWeights);
    }
  }

  std::string getCpuName() const {
    return cpu == "native" ? llvm::sys::getHostCPUName().str()
                           : llvm::AArch64::resolveCPUAlias(cpu).str();
  }

  FailureOr<SmallVector<StringRef>> select(const llvm::Triple &triple) {
    Location loc = getOperation().getLoc();
    if (!findTarget(triple))
      return emitError(loc)
             << "target '" << triple.str() << "' is not supported ("
             << kSupportedTargets << " are)";
    SmallVector<const Isa *> isas = findIsasFor(triple, cpu);
    if (isas.empty() && cpu == "native")
      return emitError(loc)
             << "this machine's CPU is not one for '" << triple.str() << "'";
    if (isas.empty())
      return emitError(loc)
             << "'" << cpu << "' is not a known CPU for '" << triple.str()
             << (triple.isArch32Bit()
                     ? "' with the vector or DSP instructions that it needs"
                     : "'");
    return llvm::map_to_vector(
        isas, [](const Isa *isa) -> StringRef { return isa->name; });
  }
};
} // namespace
