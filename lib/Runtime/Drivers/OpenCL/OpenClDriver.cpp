#include "OpenClApi.h"

#include "Runtime/Drivers/GPU/Gpu.h"
#include "Runtime/Support/Error.h"

#include <array>

namespace nn::runtime::opencl {
namespace {

using Handle = OpenClApi::Handle;
using Owned = std::unique_ptr<void, OpenClApi::Release>;

const OpenClApi &cl() {
  static const auto *api = new OpenClApi;
  return *api;
}

/// For a call that leaves the context as it was when it fails.
nn_status check(int32_t error, const char *what,
                nn_status status = NN_DEVICE_FAILED) {
  return error == 0 ? NN_OK
                    : fail(status, "OpenCL cannot %s: error %d", what, error);
}

/// After a command has ended abnormally, OpenCL promises nothing of its
/// context.
nn_status checkCommand(int32_t error, const char *what) {
  constexpr int32_t noDeviceMemory = -4, noHostMemory = -6;
  return check(error, what,
               error == noDeviceMemory || error == noHostMemory
                   ? NN_DEVICE_FAILED
                   : NN_DEVICE_LOST);
}

class Device : public Gpu {
public:
  static constexpr const char *name = "opencl";
  nn_gpu_language getLanguage() const override { return NN_GPU_OPENCL_C; }

  nn_status open(Choice choice) override {
    if (!cl().problem.empty())
      return fail(NN_DEVICE_UNAVAILABLE, "OpenCL is absent: %s",
                  cl().problem.c_str());
    std::vector<Handle> devices = listDevices(choice.countsSoftware);
    if (choice.index >= devices.size())
      return fail(NN_DEVICE_UNAVAILABLE,
                  "OpenCL has no device %u: it finds %zu", choice.index,
                  devices.size());
    id = devices[choice.index];
    int32_t error = 0;
    context.reset(
        cl().createContext(nullptr, 1, &id, nullptr, nullptr, &error));
    NN_TRY(check(error, "make a context"));
    commands.reset(cl().createQueue(context.get(), id, 0, &error));
    for (uint32_t field : {OpenClApi::deviceName, OpenClApi::driverVersion})
      identity += askText(field) + '\n';
    NN_TRY(check(error, "make a queue"));
    NN_TRY(ask(OpenClApi::largestBuffer, largestBuffer));
    NN_TRY(ask(OpenClApi::parameterBytes, parameterBytes));
    NN_TRY(ask(OpenClApi::sharedBytes, sharedBytes));
    uint64_t floats = 0;
    NN_TRY(ask(OpenClApi::floatAbilities, floats));
    if (floats & OpenClApi::hasFma)
      buildOptions += " -DNN_HAS_FMA";
    if (floats & OpenClApi::hasExactDivision)
      buildOptions +=
          " -DNN_HAS_EXACT_DIVISION -cl-fp32-correctly-rounded-divide-sqrt";
    // Compilers offer the dot products only in that version of the language.
    if (askText(OpenClApi::deviceVersion).starts_with("OpenCL 3.") &&
        askText(OpenClApi::extensions).find("cl_khr_integer_dot_product") !=
            std::string::npos)
      buildOptions += " -cl-std=CL3.0";
    identity += buildOptions + '\n';
    return NN_OK;
  }

  nn_status load(const GpuProgram &program, std::string_view saved,
                 std::unique_ptr<GpuCode> &code) override;

  nn_status allocateExactly(uint64_t bytes, void *&memory) override {
    int32_t error = 0;
    memory = cl().createBuffer(context.get(), OpenClApi::readWrite, bytes,
                               nullptr, &error);
    return check(error, "allocate memory");
  }
  void release(void *memory) override { cl().releaseMemory(memory); }

  nn_status upload(GpuAddress target, const void *source,
                   uint64_t bytes) override {
    return checkCommand(cl().write(commands.get(), target.memory, true,
                                   target.offset, bytes, source, 0, nullptr,
                                   nullptr),
                        "copy to the device");
  }
  nn_status download(GpuAddress source, void *target, uint64_t bytes) override {
    return checkCommand(cl().read(commands.get(), source.memory, true,
                                  source.offset, bytes, target, 0, nullptr,
                                  nullptr),
                        "copy from the device");
  }

  Handle id = nullptr;
  Owned context{nullptr, cl().releaseContext};
  Owned commands{nullptr, cl().releaseQueue};
  /// A saved program begins with it, since no other device may take that.
  std::string identity;
  std::string buildOptions = "-w";
  size_t parameterBytes = 0;
  uint64_t sharedBytes = 0;

private:
  template <typename Number>
  nn_status ask(uint32_t field, Number &answer) const {
    return check(cl().getDeviceInfo(id, field, sizeof answer, &answer, nullptr),
                 "ask for the device's limits");
  }

  std::string askText(uint32_t field) const {
    size_t bytes = 0;
    cl().getDeviceInfo(id, field, 0, nullptr, &bytes);
    std::vector<char> text(bytes + 1);
    cl().getDeviceInfo(id, field, bytes, text.data(), nullptr);
    return text.data();
  }

  /// Of all platforms, GPUs first.
  static std::vector<Handle> listDevices(bool countsSoftware) {
    constexpr uint32_t most = 32;
    std::array<Handle, most> platforms, found;
    uint32_t platformCount = 0, count = 0;
    std::vector<Handle> devices;
    if (cl().getPlatforms(most, platforms.data(), &platformCount) != 0)
      return devices;
    for (uint64_t type : {OpenClApi::gpuType, OpenClApi::otherTypes})
      for (Handle platform :
           std::span(platforms).first(std::min(platformCount, most)))
        if ((countsSoftware || type == OpenClApi::gpuType) &&
            cl().getDevices(platform, type, most, found.data(), &count) == 0)
          devices.insert(devices.end(), found.begin(),
                         found.begin() + std::min(count, most));
    return devices;
  }
};

class Code : public GpuCode {
public:
  explicit Code(Device &device) : device(device) {}

  nn_status build(const GpuProgram &program, std::string_view saved) {
    for (const nn_gpu_launch &launch : program.launches)
      NN_TRY(checkGpuLimit("bytes of arguments for a kernel",
                           2 * sizeof(uint64_t) * launch.argument_count,
                           device.parameterBytes));
    int32_t error = 0;
    if (saved.empty()) {
      const char *source = program.source.c_str();
      built.reset(cl().createFromSource(device.context.get(), 1, &source,
                                        nullptr, &error));
    } else if (saved.starts_with(device.identity)) {
      const char *binary = saved.data() + device.identity.size();
      size_t bytes = saved.size() - device.identity.size();
      built.reset(cl().createFromBinary(device.context.get(), 1, &device.id,
                                        &bytes, &binary, nullptr, &error));
    } else {
      return fail(NN_DEVICE_FAILED, "the saved program is another device's");
    }
    NN_TRY(check(error, "read the program"));
    error = cl().build(built.get(), 1, &device.id, device.buildOptions.c_str(),
                       nullptr, nullptr);
    if (error != 0)
      return fail(NN_DEVICE_FAILED,
                  "OpenCL cannot build the kernels: error %d: %s", error,
                  getLog().c_str());
    while (error == 0 && kernels.size() < program.header.kernel_count)
      kernels.emplace_back(
          cl().createKernel(built.get(), getKernelName(kernels.size()).c_str(),
                            &error),
          cl().releaseKernel);
    NN_TRY(check(error, "make a kernel"));
    for (const nn_gpu_launch &launch : program.launches)
      NN_TRY(checkLimits(launch));
    events.reserve(program.launches.size());
    return NN_OK;
  }

  nn_status save(std::string &saved) override {
    size_t bytes = 0;
    NN_TRY(check(cl().getProgramInfo(built.get(), OpenClApi::binarySizes,
                                     sizeof bytes, &bytes, nullptr),
                 "size the program"));
    std::string binary(bytes, 0);
    char *target = binary.data();
    NN_TRY(check(cl().getProgramInfo(built.get(), OpenClApi::binaries,
                                     sizeof target,
                                     static_cast<void *>(&target), nullptr),
                 "save the program"));
    saved = device.identity + binary;
    return NN_OK;
  }

  nn_status run(const GpuProgram &program, const GpuCall &call) override {
    int32_t refusal = 0;
    const GpuAddress *next = call.arguments.data();
    const uint32_t *groups = call.groups.data();
    for (const nn_gpu_launch &launch : program.launches) {
      if (refusal == 0 && *groups > 0)
        refusal = enqueue(launch, *groups, next);
      next += launch.argument_count;
      ++groups;
    }
    // Even after a refusal, what has started must end. Only its own event tells
    // of a kernel that failed, since later ones may run all the same.
    int32_t failure =
        events.empty() ? 0 : cl().wait(events.size(), events.data());
    for (Handle event : events)
      cl().releaseEvent(event);
    events.clear();
    if (failure != 0)
      cl().finish(device.commands.get());
    NN_TRY(checkCommand(failure, "finish the kernels"));
    return check(refusal, "launch a kernel");
  }

private:
  /// They depend on the registers and the memory that the kernel takes.
  nn_status checkLimits(const nn_gpu_launch &launch) {
    auto ask = [&](uint32_t field, auto &answer) {
      return check(cl().getKernelInfo(kernels[launch.kernel].get(), device.id,
                                      field, sizeof answer, &answer, nullptr),
                   "ask for a kernel's limits");
    };
    size_t mostThreads = 0;
    uint64_t sharedBytes = 0;
    NN_TRY(ask(OpenClApi::kernelThreads, mostThreads));
    NN_TRY(ask(OpenClApi::kernelSharedBytes, sharedBytes));
    NN_TRY(checkGpuLimit("threads in a group", launch.threads, mostThreads));
    return checkGpuLimit("bytes of shared memory", sharedBytes,
                         device.sharedBytes);
  }

  int32_t enqueue(const nn_gpu_launch &launch, uint32_t groups,
                  const GpuAddress *arguments) {
    Handle kernel = kernels[launch.kernel].get();
    for (uint32_t i = 0; i < launch.argument_count; ++i) {
      auto [memory, offset] = arguments[i];
      if (int32_t error = cl().setArgument(kernel, 2 * i, sizeof memory,
                                           static_cast<void *>(&memory)))
        return error;
      if (int32_t error =
              cl().setArgument(kernel, 2 * i + 1, sizeof offset, &offset))
        return error;
    }
    size_t threads = launch.threads, all = threads * groups;
    Handle event = nullptr;
    int32_t error = cl().launch(device.commands.get(), kernel, 1, nullptr, &all,
                                &threads, 0, nullptr, &event);
    if (error == 0)
      events.push_back(event);
    return error;
  }

  std::string getLog() {
    size_t bytes = 0;
    cl().getBuildInfo(built.get(), device.id, OpenClApi::buildLog, 0, nullptr,
                      &bytes);
    std::string log(bytes, 0);
    cl().getBuildInfo(built.get(), device.id, OpenClApi::buildLog, bytes,
                      log.data(), nullptr);
    return log;
  }

  Device &device;
  Owned built{nullptr, cl().releaseProgram};
  std::vector<Owned> kernels;
  std::vector<Handle> events;
};

nn_status Device::load(const GpuProgram &program, std::string_view saved,
                       std::unique_ptr<GpuCode> &code) {
  code = std::make_unique<Code>(*this);
  return static_cast<Code &>(*code).build(program, saved);
}

} // namespace
} // namespace nn::runtime::opencl

constinit const nn_driver nn_driver_opencl =
    nn::runtime::gpu::makeDriver<nn::runtime::opencl::Device>();
