#include "OpenClPrinter.h"
#include "Target/GPUProgram/ProgramWriter.h"
#include "nn/CodeGen/GPU/GpuBackend.h"
#include "nn/Runtime/gpu_program.h"
#include "nn/Target/Backends.h"

using namespace mlir;
using namespace nn;

namespace {
struct OpenClBackend : GpuBackend {
  StringRef getDriver() const override { return "opencl"; }

  std::optional<UsualDevice> getUsualDevice() const override {
    return {{.time = 0.25,
             .launchMicroseconds = 100,
             .opMicroseconds = 10,
             .transferMicrosecondsPerMegabyte = 300}};
  }

  // Tiles suit a phone's or a board's GPU.
  GpuTarget getTarget() const override {
    return {.computeUnits = 16, .hasMathLibrary = true};
  }

  FailureOr<Payloads>
  writePayloads(const PayloadRequest &request) const override {
    return writeGpuProgram(request, NN_GPU_OPENCL_C, printOpenCl);
  }
};
} // namespace

std::unique_ptr<DeviceBackend> nn::createOpenClBackend() {
  return std::make_unique<OpenClBackend>();
}
