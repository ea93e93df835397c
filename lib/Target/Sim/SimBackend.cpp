// The `sim` device runs a region's CPU version, as a shared library of its own.

#include "Target/Object/Reachable.h"
#include "Target/Object/Toolchain.h"
#include "nn/Devices/DeviceFile.h"
#include "nn/Runtime/model_abi.h"
#include "nn/Target/Backends.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace nn;

static llvm::Expected<std::string> linkRegion(llvm::Function *region) {
  std::unique_ptr<llvm::Module> payload = cloneReachable(region);
  llvm::Function *entry = payload->getFunction(region->getName());
  entry->setName(NN_SIM_ENTRY_POINT);
  entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
  return buildLibrary(*payload, "nn-sim");
}

namespace {
struct SimBackend : DeviceBackend {
  StringRef getDriver() const override { return "sim"; }
  DeviceKind getKind() const override { return DeviceKind::Simulator; }

  // They are the delays that it is told to act out.
  void estimateCosts(const DeviceOptions &options,
                     DeviceCosts &costs) const override {
    auto read = [&](const char *key, double &cost) {
      if (auto option = options.find(key); option != options.end())
        cost = std::max(0.0, std::strtod(option->second.c_str(), nullptr));
    };
    read("launch_us", costs.launchMicroseconds);
    read("transfer_us_per_mb", costs.transferMicrosecondsPerMegabyte);
  }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    Payloads payloads;
    for (const CpuVersion &version : request.cpuVersions) {
      // The driver's process has not asked the system for it.
      if (version.cpuFeatures & NN_CPU_AMX)
        continue;
      llvm::Expected<std::string> library = linkRegion(version.function);
      if (!library)
        return emitError(request.region->getParentOp()->getLoc(),
                         toString(library.takeError()));
      payloads.push_back({std::move(*library),
                          llvm::to_vector(version.constants),
                          version.scratchBytes, version.cpuFeatures});
    }
    return payloads;
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createSimBackend() {
  return std::make_unique<SimBackend>();
}
