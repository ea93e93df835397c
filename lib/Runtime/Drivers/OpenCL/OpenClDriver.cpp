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
    for (uint32_t field : {OpenClApi::deviceName, OpenClApi::driverVersion}) {
      std::array<char, 1024> text{};
      cl().getDeviceInfo(id, field, text.size() - 1, text.data(), nullptr);
      identity.append(text.data()).push_back('\n');
    }
    return check(error, "make a queue");
  }

  nn_status load(const GpuProgram &program, std::string_view saved,
                 std::unique_ptr<GpuCode> &code) override;

  nn_status allocate(uint64_t bytes, void *&memory) override {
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
  nn_status download(void *memory, void *target, uint64_t bytes) override {
    return checkCommand(cl().read(commands.get(), memory, true, 0, bytes,
                                  target, 0, nullptr, nullptr),
                        "copy from the device");
  }

  Handle id = nullptr;
  Owned context{nullptr, cl().releaseContext};
  Owned commands{nullptr, cl().releaseQueue};
  /// A saved program begins with it, since no other device may take that.
  std::string identity;

private:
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
    error = cl().build(built.get(), 1, &device.id, "-w", nullptr, nullptr);
    if (error != 0)
      return fail(NN_DEVICE_FAILED,
                  "OpenCL cannot build the kernels: error %d: %s", error,
                  getLog().c_str());
    while (error == 0 && kernels.size() < program.kernelCount)
      kernels.emplace_back(
          cl().createKernel(built.get(), getKernelName(kernels.size()).c_str(),
                            &error),
          cl().releaseKernel);
    return check(error, "make a kernel");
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

  nn_status run(const GpuProgram &program,
                std::span<GpuAddress> arguments) override {
    Handle last = nullptr;
    int32_t refusal = 0;
    const GpuAddress *next = arguments.data();
    for (const nn_gpu_launch &launch : program.launches) {
      refusal = enqueue(launch, next,
                        &launch == &program.launches.back() ? &last : nullptr);
      if (refusal != 0)
        break;
      next += launch.argument_count;
    }
    // Even after a refusal, what has started must end. Only an event tells of a
    // kernel that failed.
    Owned event(last, cl().releaseEvent);
    NN_TRY(checkCommand(last ? cl().wait(1, &last)
                             : cl().finish(device.commands.get()),
                        "finish the kernels"));
    return check(refusal, "launch a kernel");
  }

private:
  int32_t enqueue(const nn_gpu_launch &launch, const GpuAddress *arguments,
                  Handle *event) {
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
    size_t threads = launch.threads, all = threads * launch.groups;
    return cl().launch(device.commands.get(), kernel, 1, nullptr, &all,
                       &threads, 0, nullptr, event);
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
