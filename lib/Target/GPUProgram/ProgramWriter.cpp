#include "ProgramWriter.h"

#include "nn/CodeGen/GPU/Ops.h"
#include "nn/Runtime/gpu_program.h"

using namespace mlir;
using namespace nn;
using namespace nn::nngpu;

template <typename Record>
static void appendRecord(std::string &bytes, const Record &record) {
  bytes.append(reinterpret_cast<const char *>(&record), sizeof record);
}

FailureOr<Payloads> nn::writeGpuProgram(
    const PayloadRequest &request, nn_gpu_language language,
    function_ref<FailureOr<std::string>(gpu::GPUModuleOp)> translate) {
  RegionOp region = request.region;
  auto program =
      request.symbols.lookup<ProgramOp>(getProgramName(region.getName()));
  if (!program)
    return region.emitOpError("has no GPU code; nn-gpu-emit-kernels makes it");
  auto code = request.symbols.lookup<gpu::GPUModuleOp>(program.getKernels());
  FailureOr<std::string> source = translate(code);
  if (failed(source))
    return failure();

  DenseMap<StringRef, uint32_t> numbers;
  for (auto kernel : code.getOps<gpu::GPUFuncOp>())
    numbers.try_emplace(kernel.getName(), numbers.size());
  std::string launches, arguments;
  for (LaunchOp launch : program.getOps<LaunchOp>()) {
    appendRecord(launches,
                 nn_gpu_launch{sizeof(nn_gpu_launch),
                               numbers[launch.getKernel()],
                               uint32_t(launch.getGroups()), kGpuThreads,
                               uint32_t(launch.getBuffers().size())});
    for (auto buffer : launch.getBuffers().getAsRange<BufferAttr>())
      appendRecord(arguments,
                   nn_gpu_argument{sizeof(nn_gpu_argument),
                                   uint32_t(buffer.getSpace()),
                                   buffer.getIndex(), buffer.getOffset()});
  }

  Payload payload{"", llvm::to_vector(program.getConstants()),
                  program.getScratchBytes()};
  appendRecord(
      payload.bytes,
      nn_gpu_program{sizeof(nn_gpu_program), NN_GPU_MAGIC, NN_GPU_VERSION,
                     language, numbers.size(),
                     uint32_t(launches.size() / sizeof(nn_gpu_launch)),
                     uint32_t(arguments.size() / sizeof(nn_gpu_argument)),
                     uint32_t(source->size() + 1)});
  payload.bytes += launches + arguments + *source + '\0';
  return Payloads{std::move(payload)};
}
