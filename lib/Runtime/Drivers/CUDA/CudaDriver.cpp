#include "CudaApi.h"

#include "Runtime/Drivers/GPU/Recordings.h"
#include "Runtime/Support/Error.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace nn::runtime::cuda {
namespace {

using Handle = CudaApi::Handle;
using Owned = std::unique_ptr<void, CudaApi::Use>;

const CudaApi &cu() {
  static const auto *api = new CudaApi;
  return *api;
}

/// After these, every call in the context fails.
bool isSticky(int error) {
  constexpr int sticky[] = {
      4,   // DEINITIALIZED
      214, // ECC_UNCORRECTABLE
      220, // NVLINK_UNCORRECTABLE
      226, // CONTAINED
      700, // ILLEGAL_ADDRESS
      702, // LAUNCH_TIMEOUT
      709, // CONTEXT_IS_DESTROYED
      710, // ASSERT
      714, // HARDWARE_STACK_ERROR
      715, // ILLEGAL_INSTRUCTION
      716, // MISALIGNED_ADDRESS
      717, // INVALID_ADDRESS_SPACE
      718, // INVALID_PC
      719, // LAUNCH_FAILED
      721, // TENSOR_MEMORY_LEAK
      810, // MPS_CLIENT_TERMINATED
      911, // EXTERNAL_DEVICE
      999, // UNKNOWN
  };
  return std::ranges::count(sticky, error) > 0;
}

nn_status check(int error, const char *what, const char *log = "") {
  if (error == 0)
    return NN_OK;
  const char *name = nullptr;
  cu().getErrorName(error, &name);
  return fail(isSticky(error) ? NN_DEVICE_LOST : NN_DEVICE_FAILED,
              "CUDA cannot %s: %s (%d)%s%s", what, name ? name : "an error",
              error, *log ? ": " : "", log);
}

/// Calls `make` for a new handle, which `owner` then holds.
template <typename Make>
int create(Owned &owner, Make make) {
  Handle handle = nullptr;
  int error = make(&handle);
  owner.reset(error == 0 ? handle : nullptr);
  return error;
}

uint64_t toPointer(GpuAddress address) {
  return reinterpret_cast<uintptr_t>(address.memory) + address.offset;
}

// Its context is its own, so the application's use of CUDA is left as it was.
class Device : public Gpu {
public:
  static constexpr const char *name = "cuda";
  nn_gpu_language getLanguage() const override { return NN_GPU_PTX; }

  nn_status open(Choice choice) override {
    uint32_t index = choice.index;
    if (!cu().problem.empty())
      return fail(NN_DEVICE_UNAVAILABLE, "CUDA is absent: %s",
                  cu().problem.c_str());
    int device = 0;
    NN_TRY(check(cu().init(0), "start"));
    NN_TRY(check(cu().getDevice(&device, static_cast<int>(index)),
                 "find the device"));
    int major = 0, minor = 0;
    constexpr const char *what = "ask for the device's version";
    NN_TRY(check(cu().getDeviceAttribute(&major, CudaApi::majorVersion, device),
                 what));
    NN_TRY(check(cu().getDeviceAttribute(&minor, CudaApi::minorVersion, device),
                 what));
    if (std::pair(major, minor) >= std::pair(6, 1))
      features = NN_GPU_HAS_DOT_PRODUCT;
    NN_TRY(check(create(context,
                        [&](Handle *made) {
                          return cu().createContext(made, 0, device);
                        }),
                 "make a context"));
    // The stream ends with the context.
    int error = cu().createStream(&stream, CudaApi::nonBlocking);
    leave();
    return check(error, "make a stream");
  }

  nn_status enter() override {
    return check(cu().pushContext(context.get()), "enter its context");
  }
  void leave() override {
    Handle own = nullptr;
    cu().popContext(&own);
  }

  nn_status load(const GpuProgram &program, std::string_view saved,
                 std::unique_ptr<GpuCode> &code) override;

  nn_status allocateExactly(uint64_t bytes, void *&memory) override {
    uint64_t pointer = 0;
    NN_TRY(check(cu().allocate(&pointer, bytes), "allocate memory"));
    memory =
        reinterpret_cast<void *>(pointer); // NOLINT(performance-no-int-to-ptr)
    return NN_OK;
  }
  void release(void *memory) override { cu().free(toPointer({memory, 0})); }

  nn_status upload(GpuAddress target, const void *source,
                   uint64_t bytes) override {
    return await(cu().upload(toPointer(target), source, bytes, stream),
                 "copy to the device");
  }
  nn_status download(GpuAddress source, void *target, uint64_t bytes) override {
    return await(cu().download(target, toPointer(source), bytes, stream),
                 "copy from the device");
  }

  /// For the result of a call that starts work.
  nn_status await(int error, const char *what) {
    return check(error != 0 ? error : cu().synchronize(stream), what);
  }

  Handle stream = nullptr;
  /// Of `nn_gpu_feature`.
  uint32_t features = 0;

private:
  Owned context{nullptr, cu().destroyContext};
};

class Code : public GpuCode {
public:
  explicit Code(Device &device) : device(device) {}

  /// CUDA itself refuses a saved binary that is for another kind of card.
  nn_status build(const GpuProgram &program, std::string_view saved) {
    binary = saved;
    if (binary.empty())
      NN_TRY(compile(choosePtx(program)));
    NN_TRY(check(create(module,
                        [&](Handle *made) {
                          return cu().loadModule(made, binary.data());
                        }),
                 "load the kernels"));
    kernels.resize(program.header.kernel_count);
    for (uint32_t i = 0; i < program.header.kernel_count; ++i)
      NN_TRY(check(
          cu().getFunction(&kernels[i], module.get(), getKernelName(i).c_str()),
          "find a kernel"));
    // It depends on the card, and on the registers that the kernel takes.
    for (const nn_gpu_launch &launch : program.launches) {
      int most = 0;
      NN_TRY(check(cu().getAttribute(&most, CudaApi::mostThreads,
                                     kernels[launch.kernel]),
                   "ask for a kernel's limits"));
      NN_TRY(checkGpuLimit("threads in a group", launch.threads, most));
    }
    return NN_OK;
  }

  nn_status save(std::string &saved) override {
    saved = binary;
    return NN_OK;
  }

  nn_status run(const GpuProgram &program, const GpuCall &call) override {
    Owned *graph = graphs.find(call);
    // Making a graph costs more than launching, so it waits until sizes repeat.
    if (!graph && call.isDynamic && call != lastCall) {
      lastCall = call;
      int error = launchAll(program, call);
      NN_TRY(device.await(0, "run the kernels"));
      return check(error, "launch a kernel");
    }
    if (!graph) {
      Owned made(nullptr, cu().destroyInstance);
      NN_TRY(record(program, call, made));
      graph = graphs.add(call, std::move(made));
    }
    return device.await(cu().replay(graph->get(), device.stream),
                        "run the kernels");
  }

private:
  const char *choosePtx(const GpuProgram &program) const {
    for (const nn_gpu_shader &shader : program.shaders)
      if (!(shader.features & ~device.features))
        return program.source.c_str() + shader.offset;
    return program.source.c_str();
  }

  nn_status compile(const char *ptx) {
    std::array<char, 1024> log{};
    int options[] = {CudaApi::errorLog, CudaApi::errorLogBytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    Owned linker(nullptr, cu().destroyLinker);
    int error = create(linker, [&](Handle *made) {
      return cu().createLinker(std::size(options), options, values, made);
    });
    if (error == 0)
      error =
          cu().addToLinker(linker.get(), CudaApi::ptxInput, ptx,
                           std::strlen(ptx) + 1, "step", 0, nullptr, nullptr);
    const char *bytes = nullptr;
    size_t count = 0;
    if (error == 0)
      error = cu().completeLinker(linker.get(), &bytes, &count);
    NN_TRY(check(error, "compile the kernels", log.data()));
    binary.assign(bytes, count);
    return NN_OK;
  }

  int launchAll(const GpuProgram &program, const GpuCall &call) {
    pointers.resize(call.arguments.size());
    parameters.resize(pointers.size());
    for (size_t i = 0; i < pointers.size(); ++i) {
      pointers[i] = toPointer(call.arguments[i]);
      parameters[i] = &pointers[i];
    }
    int error = 0;
    void **next = parameters.data();
    const uint32_t *groups = call.groups.data();
    for (const nn_gpu_launch &launch : program.launches) {
      if (error == 0 && *groups > 0)
        error =
            cu().launch(kernels[launch.kernel], *groups, 1, 1, launch.threads,
                        1, 1, 0, device.stream, next, nullptr);
      next += launch.argument_count;
      ++groups;
    }
    return error;
  }

  nn_status record(const GpuProgram &program, const GpuCall &call,
                   Owned &graph) {
    NN_TRY(check(cu().beginCapture(device.stream, CudaApi::captureThisThread),
                 "record the launches"));
    int error = launchAll(program, call);
    // The capture must end even after an error, or the stream stays in it.
    Owned recorded(nullptr, cu().destroyGraph);
    int ending = create(recorded, [&](Handle *made) {
      return cu().endCapture(device.stream, made);
    });
    NN_TRY(check(error != 0 ? error : ending, "record the launches"));
    return check(create(graph,
                        [&](Handle *made) {
                          return cu().instantiate(made, recorded.get(), 0);
                        }),
                 "make a graph");
  }

  Device &device;
  std::string binary;
  Owned module{nullptr, cu().unloadModule};
  std::vector<Handle> kernels;
  Recordings<Owned> graphs;
  GpuCall lastCall;
  std::vector<uint64_t> pointers;
  std::vector<void *> parameters;
};

nn_status Device::load(const GpuProgram &program, std::string_view saved,
                       std::unique_ptr<GpuCode> &code) {
  code = std::make_unique<Code>(*this);
  return static_cast<Code &>(*code).build(program, saved);
}

} // namespace
} // namespace nn::runtime::cuda

constinit const nn_driver nn_driver_cuda =
    nn::runtime::gpu::makeDriver<nn::runtime::cuda::Device>();
