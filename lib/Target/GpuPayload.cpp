#include "Gpu.h"
#include "Payloads.h"

#include "nn/CodeGen/GPU/Program.h"
#include "nn/Runtime/gpu_program.h"

using namespace mlir;
using namespace nn;

template <typename Record>
static void appendRecord(std::string &bytes, const Record &record) {
  bytes.append(reinterpret_cast<const char *>(&record), sizeof record);
}

FailureOr<Model::Payload>
nn::makeGpuPayload(RegionOp region, const SymbolTable &symbols, bool isCuda) {
  auto code =
      symbols.lookup<gpu::GPUModuleOp>(getGpuModuleName(region.getName()));
  if (!code)
    return region.emitOpError("has no GPU code; nn-gpu-emit-kernels makes it");
  auto list = code->getAttrOfType<ArrayAttr>(kGpuLaunchesAttr);
  auto constants = code->getAttrOfType<ArrayAttr>(kGpuConstantsAttr);
  auto scratchBytes = code->getAttrOfType<IntegerAttr>(kGpuScratchAttr);
  auto isLaunch = [](Attribute launch) {
    auto fields = dyn_cast<DenseI64ArrayAttr>(launch);
    return fields && fields.size() % 3 == 2;
  };
  if (!list || !constants || !scratchBytes || !llvm::all_of(list, isLaunch) ||
      !llvm::all_of(constants, llvm::IsaPred<ElementsAttr>))
    return code.emitOpError("lacks its launches, constants or scratch size");
  FailureOr<std::string> source = isCuda ? compilePtx(code) : printOpenCl(code);
  if (failed(source))
    return failure();

  std::string launches, arguments;
  for (auto launch : list.getAsRange<DenseI64ArrayAttr>()) {
    appendRecord(launches,
                 nn_gpu_launch{sizeof(nn_gpu_launch), uint32_t(launch[0]),
                               uint32_t(launch[1]), kGpuThreads,
                               uint32_t(launch.size() / 3)});
    for (int64_t i = 2; i < launch.size(); i += 3)
      appendRecord(arguments,
                   nn_gpu_argument{sizeof(nn_gpu_argument), uint32_t(launch[i]),
                                   uint64_t(launch[i + 1]),
                                   uint64_t(launch[i + 2])});
  }
  Model::Payload payload{"", llvm::to_vector(constants),
                         scratchBytes.getValue().getLimitedValue()};
  appendRecord(
      payload.bytes,
      nn_gpu_program{sizeof(nn_gpu_program), NN_GPU_MAGIC, NN_GPU_VERSION,
                     isCuda ? NN_GPU_PTX : NN_GPU_OPENCL_C,
                     uint32_t(llvm::range_size(code.getOps<gpu::GPUFuncOp>())),
                     uint32_t(list.size()),
                     uint32_t(arguments.size() / sizeof(nn_gpu_argument)),
                     uint32_t(source->size() + 1)});
  payload.bytes += launches + arguments + *source + '\0';
  return payload;
}
