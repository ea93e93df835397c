#include "ProgramWriter.h"

#include "SizeWriter.h"

using namespace mlir;
using namespace nn;
using namespace nn::nngpu;

template <typename Record>
static uint32_t appendRecords(std::string &bytes,
                              const std::vector<Record> &records) {
  bytes.append(reinterpret_cast<const char *>(records.data()),
               records.size() * sizeof(Record));
  return records.size();
}

int32_t nn::countThreads(gpu::GPUFuncOp kernel) {
  constexpr int32_t usual = 256;
  std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownBlockSize();
  return sizes ? sizes->front() : usual;
}

static void addArguments(LaunchOp launch, SizeWriter &sizes,
                         std::vector<nn_gpu_argument> &arguments) {
  Dims none(launch.getBuffers().size(), 0);
  for (auto [buffer, offset, bytes] :
       llvm::zip(launch.getBuffers().getAsRange<BufferAttr>(),
                 launch.getOffsets().value_or(none),
                 launch.getBytes().value_or(none)))
    arguments.push_back({sizeof(nn_gpu_argument), uint32_t(buffer.getSpace()),
                         buffer.getIndex(), buffer.getOffset(),
                         sizes.add(offset), sizes.add(bytes)});
}

FailureOr<Payloads>
nn::writeGpuProgram(const PayloadRequest &request, nn_gpu_language language,
                    GpuTranslator translate,
                    const std::vector<nn_gpu_shader> &shaders) {
  RegionOp region = request.region;
  auto program =
      request.symbols.lookup<ProgramOp>(getProgramName(region.getName()));
  if (!program)
    return region.emitOpError("has no GPU code; nn-gpu-emit-kernels makes it");
  auto code = request.symbols.lookup<gpu::GPUModuleOp>(program.getKernels());
  FailureOr<std::string> source = translate(code);
  if (failed(source))
    return failure();

  DenseMap<StringRef, std::pair<uint32_t, uint32_t>> kernels;
  for (auto kernel : code.getOps<gpu::GPUFuncOp>())
    kernels.try_emplace(kernel.getName(), kernels.size(), countThreads(kernel));
  SizeWriter sizes(program);
  std::vector<nn_gpu_launch> launches;
  std::vector<nn_gpu_argument> arguments;
  for (LaunchOp launch : program.getOps<LaunchOp>()) {
    auto [number, threads] = kernels[launch.getKernel()];
    Dim groups = launch.getGroups();
    uint32_t fixed = groups.isStatic() ? groups.getStatic() : 0;
    launches.push_back({sizeof(nn_gpu_launch), number, fixed, threads,
                        uint32_t(launch.getBuffers().size()),
                        sizes.add(groups - fixed)});
    addArguments(launch, sizes, arguments);
  }
  std::vector<nn_gpu_table_entry> table;
  for (Dim size : program.getTable().value_or(Dims()))
    table.push_back({sizeof(nn_gpu_table_entry), sizes.add(size)});
  uint32_t most = sizes.addMaximum(program.getCounts().value_or(Dims()));
  if (sizes.unbound)
    return program.emitOpError("gives no value to ") << sizes.unbound->text;

  std::string records;
  nn_gpu_program header{.struct_size = sizeof header,
                        .magic = NN_GPU_MAGIC,
                        .version = NN_GPU_VERSION,
                        .language = language,
                        .kernel_count = kernels.size(),
                        .launch_count = appendRecords(records, launches),
                        .argument_count = appendRecords(records, arguments),
                        .source_bytes = uint32_t(source->size() + 1),
                        .size_count = appendRecords(records, sizes.records),
                        .table_count = appendRecords(records, table),
                        .shader_count = appendRecords(records, shaders),
                        .most_elements = most};
  Payload payload{"", llvm::to_vector(program.getConstants()),
                  program.getScratchBytes()};
  appendRecords(payload.bytes, std::vector{header});
  payload.bytes += records + *source + '\0';
  return Payloads{std::move(payload)};
}
