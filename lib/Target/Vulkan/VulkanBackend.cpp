#include "Spirv.h"
#include "Target/GPUProgram/ProgramWriter.h"
#include "nn/CodeGen/GPU/GpuBackend.h"
#include "nn/Target/Backends.h"

using namespace mlir;
using namespace nn;

namespace {
struct VulkanBackend : GpuBackend {
  StringRef getDriver() const override { return "vulkan"; }

  // It goes before OpenCL, whose launches are not recorded.
  std::optional<UsualDevice> getUsualDevice() const override {
    return {{.time = 0.2,
             .launchMicroseconds = 100,
             .opMicroseconds = 5,
             .transferMicrosecondsPerMegabyte = 300}};
  }

  // Vulkan promises groups of only 128, and its own math functions may be off
  // in the fourth digit.
  GpuTarget getTarget() const override {
    return {.computeUnits = 32,
            .threads = 128,
            .hasGroupSums = true,
            .hasMatrices = true};
  }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    std::vector<nn_gpu_shader> shaders;
    return writeGpuProgram(
        request, NN_GPU_SPIRV,
        [&](gpu::GPUModuleOp code) { return compileSpirv(code, shaders); },
        shaders);
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createVulkanBackend() {
  return std::make_unique<VulkanBackend>();
}
