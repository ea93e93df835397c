// A step's pipelines, and its launches as recorded commands.

#include "VulkanDevice.h"

#include "Runtime/Drivers/GPU/Recordings.h"

#include <bit>
#include <cstring>

namespace nn::runtime::vulkan {
namespace {

/// For a device without VK_KHR_shader_float_controls.
void dropFloatControls(std::vector<uint32_t> &words) {
  constexpr size_t headerWords = 5;
  constexpr uint32_t opExtension = 10, opExecutionMode = 16, opCapability = 17,
                     preserveMode = 4461, preserveCapability = 4466;
  constexpr char extension[] = "SPV_KHR_float_controls";
  for (size_t at = headerWords; at < words.size();) {
    uint32_t op = words[at] & 0xffff;
    size_t length = std::clamp<size_t>(words[at] >> 16, 1, words.size() - at);
    auto operands = std::span(words).subspan(at + 1, length - 1);
    auto has = [&](size_t index, uint32_t value) {
      return index < operands.size() && operands[index] == value;
    };
    if ((op == opCapability && has(0, preserveCapability)) ||
        (op == opExecutionMode && has(1, preserveMode)) ||
        (op == opExtension && operands.size_bytes() >= sizeof extension &&
         std::memcmp(operands.data(), extension, sizeof extension) == 0))
      words.erase(words.begin() + ptrdiff_t(at),
                  words.begin() + ptrdiff_t(at + length));
    else
      at += length;
  }
}

class Code : public GpuCode {
public:
  explicit Code(Device &device) : device(device), vk(*device.vk) {}

  nn_status build(const GpuProgram &program, std::string_view saved) {
    if (!saved.empty() && !saved.starts_with(getIdentity()))
      return fail(NN_DEVICE_FAILED, "the saved program is another device's");
    saved.remove_prefix(saved.empty() ? 0 : getIdentity().size());
    NN_TRY(device.make(vk.caches, {.bytes = saved.size(), .data = saved.data()},
                       cache, "make a pipeline cache"));
    kernels.resize(program.header.kernel_count);
    for (const nn_gpu_launch &launch : program.launches) {
      Kernel &kernel = kernels[launch.kernel];
      if (!kernel.pipeline.handle)
        NN_TRY(buildKernel(program, launch, kernel));
      if (kernel.argumentCount != launch.argument_count)
        return fail(NN_DEVICE_FAILED, "the payload is damaged");
    }
    return NN_OK;
  }

  nn_status save(std::string &saved) override {
    constexpr const char *what = "save the pipelines";
    size_t bytes = 0;
    NN_TRY(
        check(vk.readCache(device.get(), cache.handle, &bytes, nullptr), what));
    std::string data(bytes, 0);
    NN_TRY(check(vk.readCache(device.get(), cache.handle, &bytes, data.data()),
                 what));
    saved = getIdentity() + data.substr(0, bytes);
    return NN_OK;
  }

  nn_status run(const GpuProgram &program, const GpuCall &call) override {
    if (std::exchange(releaseCount, device.releaseCount) != device.releaseCount)
      recordings.clear();
    Recording *recording = recordings.find(call);
    if (!recording) {
      Recording made;
      NN_TRY(record(program, call, made));
      recording = recordings.add(call, std::move(made));
    }
    return device.submit(recording->commands);
  }

private:
  struct Kernel {
    Owned setLayout, layout, pipeline;
    uint32_t argumentCount = 0;
  };
  struct Recording {
    Owned sets;
    Commands commands;
  };

  /// Vulkan would ignore another device's cache in silence, and it would never
  /// be replaced.
  std::string getIdentity() const {
    const PhysicalDeviceProperties &own = device.properties;
    std::string identity(std::begin(own.pipelineCacheUUID),
                         std::end(own.pipelineCacheUUID));
    for (uint32_t number :
         {own.vendorID, own.deviceID, own.driverVersion, device.features})
      identity += std::to_string(number) + '\n';
    return identity;
  }

  nn_status chooseShader(const GpuProgram &program, uint32_t kernel,
                         const nn_gpu_shader *&chosen) const {
    // By nn_gpu_feature. A kernel has a shader that does without the others.
    constexpr const char *names[] = {"shaderInt64", "shaderFloat64"};
    uint32_t missing = 0;
    for (const nn_gpu_shader &shader : program.shaders) {
      if (shader.kernel != kernel)
        continue;
      chosen = &shader;
      missing = shader.features & ~device.features;
      if (!missing)
        return NN_OK;
    }
    size_t first = std::countr_zero(missing);
    return first < std::size(names)
               ? fail(NN_DEVICE_FAILED,
                      "the step needs the feature %s, which the device lacks",
                      names[first])
               : fail(NN_DEVICE_FAILED, "the payload is damaged");
  }

  nn_status checkLimits(const nn_gpu_launch &launch,
                        const nn_gpu_shader &shader) const {
    const PhysicalDeviceLimits &limits = device.properties.limits;
    NN_TRY(checkGpuLimit("threads in a group", launch.threads,
                         std::min(limits.maxComputeWorkGroupInvocations,
                                  limits.maxComputeWorkGroupSize[0])));
    NN_TRY(checkGpuLimit("bytes of shared memory", shader.shared_bytes,
                         limits.maxComputeSharedMemorySize));
    return checkGpuLimit("buffers for a kernel", launch.argument_count,
                         std::min(limits.maxPerStageDescriptorStorageBuffers,
                                  limits.maxPushConstantsSize / 4 - 1));
  }

  nn_status buildLayout(Kernel &kernel) {
    constexpr const char *what = "lay out a kernel's arguments";
    std::vector<DescriptorSetLayoutBinding> bindings;
    while (bindings.size() < kernel.argumentCount)
      bindings.push_back({.binding = uint32_t(bindings.size())});
    NN_TRY(device.make(
        vk.setLayouts,
        {.bindingCount = kernel.argumentCount, .bindings = bindings.data()},
        kernel.setLayout, what));
    PushConstantRange range{.size = 4 * (kernel.argumentCount + 1)};
    return device.make(vk.layouts,
                       {.sets = &kernel.setLayout.handle, .ranges = &range},
                       kernel.layout, what);
  }

  nn_status buildKernel(const GpuProgram &program, const nn_gpu_launch &launch,
                        Kernel &kernel) {
    constexpr const char *what = "compile a kernel";
    const nn_gpu_shader *shader = nullptr;
    NN_TRY(chooseShader(program, launch.kernel, shader));
    NN_TRY(checkLimits(launch, *shader));
    kernel.argumentCount = launch.argument_count;
    NN_TRY(buildLayout(kernel));

    std::vector<uint32_t> words(shader->words);
    program.source.copy(reinterpret_cast<char *>(words.data()),
                        4 * words.size(), shader->offset);
    if (!device.keepsSpecialValues)
      dropFloatControls(words);
    Owned module;
    NN_TRY(device.make(vk.shaders,
                       {.bytes = 4 * words.size(), .code = words.data()},
                       module, what));
    ComputePipelineCreateInfo info{.stage = {.module = module.handle},
                                   .layout = kernel.layout.handle};
    PipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{};
    for (const MatrixKind &kind : matrixKinds) {
      if (!(shader->features & kind.feature))
        continue;
      subgroups.size = kind.threads;
      info.stage.head.next = &subgroups;
      info.stage.flags = PipelineShaderStageCreateInfo::fullSubgroups;
    }
    Handle pipeline = 0;
    NN_TRY(check(vk.createPipelines(device.get(), cache.handle, 1, &info,
                                    nullptr, &pipeline),
                 what));
    kernel.pipeline = {device.get(), vk.destroyPipeline, pipeline};
    return NN_OK;
  }

  nn_status record(const GpuProgram &program, const GpuCall &call,
                   Recording &recording) {
    // A pool may not be empty.
    DescriptorPoolSize size{.count = uint32_t(call.arguments.size() + 1)};
    NN_TRY(device.make(
        vk.setPools,
        {.maxSets = uint32_t(call.groups.size() + 1), .sizes = &size},
        recording.sets, "make a pool of descriptors"));
    NN_TRY(device.begin(recording.commands));
    std::span rest(call.arguments);
    for (size_t i = 0; i < call.groups.size(); ++i) {
      const Kernel &kernel = kernels[program.launches[i].kernel];
      if (call.groups[i] > 0)
        NN_TRY(recordLaunch(kernel, call.groups[i],
                            rest.first(kernel.argumentCount), recording));
      rest = rest.subspan(kernel.argumentCount);
    }
    return device.end(recording.commands);
  }

  nn_status recordLaunch(const Kernel &kernel, uint32_t groups,
                         std::span<const GpuAddress> arguments,
                         const Recording &recording) {
    constexpr uint32_t forCompute = 1;
    const PhysicalDeviceLimits &limits = device.properties.limits;
    DescriptorSetAllocateInfo info{.pool = recording.sets.handle,
                                   .layouts = &kernel.setLayout.handle};
    Handle set = 0;
    NN_TRY(check(vk.allocateSets(device.get(), &info, &set),
                 "allocate descriptors"));
    std::vector<uint32_t> constants(1);
    for (auto [memory, offset] : arguments) {
      const auto &buffer = *static_cast<const Buffer *>(memory);
      uint32_t excess = offset % std::max<uint64_t>(
                                     limits.minStorageBufferOffsetAlignment, 4);
      DescriptorBufferInfo range{
          buffer.buffer.handle, offset - excess,
          std::min<uint64_t>(buffer.bytes - (offset - excess),
                             limits.maxStorageBufferRange & ~3U)};
      WriteDescriptorSet write{.set = set,
                               .binding = uint32_t(constants.size() - 1),
                               .buffers = &range};
      vk.updateSets(device.get(), 1, &write, 0, nullptr);
      constants.push_back(excess);
    }

    void *commands = recording.commands.buffer;
    Handle layout = kernel.layout.handle;
    vk.bindPipeline(commands, forCompute, kernel.pipeline.handle);
    vk.bindSets(commands, forCompute, layout, 0, 1, &set, 0, nullptr);
    for (uint32_t &first = constants[0]; first < groups;) {
      uint32_t count =
          std::min(groups - first, limits.maxComputeWorkGroupCount[0]);
      vk.push(commands, layout, computeStage, 0, 4 * constants.size(),
              constants.data());
      vk.dispatch(commands, count, 1, 1);
      // Even between parts, which bind the same ranges.
      device.addBarrier(recording.commands);
      first += count;
    }
    return NN_OK;
  }

  Device &device;
  const Api &vk;
  Owned cache;
  std::vector<Kernel> kernels;
  Recordings<Recording> recordings;
  uint64_t releaseCount = 0;
};

} // namespace

nn_status Device::load(const GpuProgram &program, std::string_view saved,
                       std::unique_ptr<GpuCode> &code) {
  code = std::make_unique<Code>(*this);
  return static_cast<Code &>(*code).build(program, saved);
}

} // namespace nn::runtime::vulkan
