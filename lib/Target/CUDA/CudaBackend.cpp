#include "Ptx.h"
#include "Target/GPUProgram/ProgramWriter.h"
#include "nn/CodeGen/GPU/GpuBackend.h"
#include "nn/Runtime/gpu_program.h"
#include "nn/Target/Backends.h"

using namespace mlir;
using namespace nn;

namespace {
struct CudaBackend : GpuBackend {
  StringRef getDriver() const override { return "cuda"; }

  std::optional<UsualDevice> getUsualDevice() const override {
    return {{.time = 0.05,
             .launchMicroseconds = 30,
             .opMicroseconds = 3,
             .transferMicrosecondsPerMegabyte = 150}};
  }

  // Tiles suit a desktop card.
  GpuTarget getTarget() const override { return {.computeUnits = 128}; }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    std::vector<nn_gpu_shader> shaders;
    return writeGpuProgram(
        request, NN_GPU_PTX,
        [&](gpu::GPUModuleOp code) { return compilePtx(code, shaders); },
        shaders);
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createCudaBackend() {
  return std::make_unique<CudaBackend>();
}
