// The `sim` device runs a region's CPU version, as a shared library of its own.

#include "Target/Object/Toolchain.h"
#include "nn/Devices/DeviceFile.h"
#include "nn/Runtime/model_abi.h"
#include "nn/Target/Backends.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace nn;

/// `root`, and the functions and tables that it refers to, however indirectly.
static SetVector<const llvm::Value *> findReachable(llvm::Function *root) {
  SetVector<const llvm::Value *> reached;
  reached.insert(root);
  auto visit = [&](const llvm::User &user) {
    reached.insert_range(llvm::make_filter_range(
        user.operand_values(), llvm::IsaPred<llvm::Constant>));
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    visit(*cast<llvm::User>(reached[i]));
    if (const auto *function = dyn_cast<llvm::Function>(reached[i]))
      llvm::for_each(llvm::instructions(function), visit);
  }
  return reached;
}

static llvm::Expected<std::string> linkRegion(llvm::Function *region) {
  llvm::Module &module = *region->getParent();
  llvm::Expected<Toolchain> toolchain =
      Toolchain::create(module.getTargetTriple());
  if (!toolchain)
    return toolchain.takeError();
  SetVector<const llvm::Value *> needed = findReachable(region);
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> payload =
      llvm::CloneModule(module, copies, [&](const llvm::GlobalValue *value) {
        return needed.contains(value);
      });
  auto *entry = cast<llvm::Function>(copies[region]);
  entry->setName(NN_SIM_ENTRY_POINT);
  entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
  std::string library;
  llvm::raw_string_ostream os(library);
  if (llvm::Error error = toolchain->link(*payload, os))
    return error;
  return library;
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
