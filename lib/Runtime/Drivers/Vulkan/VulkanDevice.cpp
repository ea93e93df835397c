// Finding and opening a device, and its queue.

#include "VulkanDevice.h"

#include <algorithm>

namespace nn::runtime::vulkan {

nn_status check(int32_t result, const char *what) {
  constexpr int32_t lost = -4;
  // From -1 down.
  constexpr const char *names[] = {
      "OUT_OF_HOST_MEMORY",    "OUT_OF_DEVICE_MEMORY", "INITIALIZATION_FAILED",
      "DEVICE_LOST",           "MEMORY_MAP_FAILED",    "LAYER_NOT_PRESENT",
      "EXTENSION_NOT_PRESENT", "FEATURE_NOT_PRESENT",  "INCOMPATIBLE_DRIVER",
      "TOO_MANY_OBJECTS"};
  if (result >= 0)
    return NN_OK;
  return fail(result == lost ? NN_DEVICE_LOST : NN_DEVICE_FAILED,
              "Vulkan cannot %s: VK_ERROR_%s (%d)", what,
              ~result < std::ssize(names) ? names[~result] : "UNKNOWN", result);
}

/// Calls `list` for the count, and then for the items.
template <typename Item, typename List>
static std::vector<Item> listAll(List list) {
  uint32_t count = 0;
  list(&count, static_cast<Item *>(nullptr));
  std::vector<Item> items(count);
  list(&count, items.data());
  items.resize(count);
  return items;
}

/// Puts `link` into the chain of structs that begins at `head`.
template <typename Head, typename Link>
static void addToChain(Head &head, Link &link) {
  link.head.next = std::exchange(head.next, &link);
}

nn_status Device::open(Choice choice) {
  static const auto *loader = new Loader;
  if (!loader->problem.empty())
    return fail(NN_DEVICE_UNAVAILABLE, "Vulkan is absent: %s",
                loader->problem.c_str());
  int32_t (*createInstance)(const InstanceCreateInfo *, const void *, void **) =
      Loader::Symbol{loader->getFunction(nullptr, "vkCreateInstance")};
  ApplicationInfo application;
  InstanceCreateInfo info{.application = &application};
  void *instance = nullptr;
  NN_TRY(check(createInstance(&info, nullptr, &instance), "start"));
  vk = std::make_unique<Api>(*loader, instance);
  NN_TRY(choose(choice));
  NN_TRY(connect());
  return make(vk->fences, {}, fence, "make a fence");
}

// Cards come first, then other GPUs, then software.
nn_status Device::choose(Choice choice) {
  using enum PhysicalDeviceProperties::Kind;
  auto all = listAll<void *>([&](uint32_t *count, void **items) {
    vk->listDevices(vk->instance, count, items);
  });
  uint32_t found = 0;
  for (auto kind : {Discrete, Integrated, Virtual, Other, Cpu}) {
    for (void *candidate : all) {
      vk->getProperties(candidate, &properties);
      if (properties.deviceType != kind || properties.apiVersion < version11 ||
          (kind == Cpu && !choice.countsSoftware))
        continue;
      auto families = listAll<QueueFamilyProperties>(
          [&](auto... list) { vk->listQueues(candidate, list...); });
      auto family = std::ranges::find_if(families, [](const auto &family) {
        return family.queueFlags & family.computes;
      });
      if (family != families.end() && found++ == choice.index) {
        physical = candidate;
        queueFamily = family - families.begin();
        return NN_OK;
      }
    }
  }
  return fail(NN_DEVICE_UNAVAILABLE,
              "Vulkan has no device %u: it finds %u of version 1.1 or later",
              choice.index, found);
}

void Device::askLimits(bool hasFloatControls) {
  PhysicalDeviceProperties2 all;
  PhysicalDeviceMaintenance3Properties memory;
  PhysicalDeviceSubgroupProperties subgroups;
  PhysicalDeviceFloatControlsProperties floats;
  addToChain(all.head, memory);
  addToChain(all.head, subgroups);
  if (hasFloatControls)
    addToChain(all.head, floats);
  vk->getProperties2(physical, &all);
  vk->getMemoryTypes(physical, &memoryTypes);

  largestBuffer = memory.maxMemoryAllocationSize;
  // A binding may have to begin before its tensor, and ends at a whole word.
  largestArgument = properties.limits.maxStorageBufferRange -
                    properties.limits.minStorageBufferOffsetAlignment - 4;
  keepsSpecialValues = floats.shaderSignedZeroInfNanPreserveFloat32 &&
                       (floats.shaderSignedZeroInfNanPreserveFloat64 ||
                        !(features & NN_GPU_HAS_FLOAT64));
  if (subgroups.supportedStages & computeStage &&
      !(subgroups.basicAndArithmetic & ~subgroups.supportedOperations))
    features |= NN_GPU_HAS_SUBGROUP_ARITHMETIC;
}

void Device::askMatrices() {
  constexpr uint32_t groupThreads = 128;
  PhysicalDeviceProperties2 all;
  PhysicalDeviceSubgroupSizeControlProperties sizes;
  addToChain(all.head, sizes);
  vk->getProperties2(physical, &all);
  auto offered = listAll<CooperativeMatrixPropertiesKHR>(
      [&](auto... list) { vk->listMatrices(physical, list...); });
  for (const MatrixKind &kind : matrixKinds) {
    auto suits = [&](const CooperativeMatrixPropertiesKHR &m) {
      return m.rows == kind.side && m.columns == kind.side &&
             m.depth == kind.side && m.left == m.float16 &&
             m.right == m.float16 && m.sum == m.float32 &&
             m.result == m.float32 && !m.saturates && m.scope == m.subgroup;
    };
    if (sizes.requiredSubgroupSizeStages & computeStage &&
        sizes.minSubgroupSize <= kind.threads &&
        kind.threads <= sizes.maxSubgroupSize &&
        groupThreads / kind.threads <= sizes.maxComputeWorkgroupSubgroups &&
        std::ranges::any_of(offered, suits))
      features |= kind.feature;
  }
}

nn_status Device::connect() {
  auto offered = listAll<ExtensionProperties>(
      [&](auto... list) { vk->listExtensions(physical, nullptr, list...); });
  std::vector<const char *> extensions;
  auto enable = [&](const char *wanted) {
    bool isOffered = std::ranges::any_of(offered, [&](const auto &extension) {
      return std::string_view(extension.name) == wanted;
    });
    if (isOffered)
      extensions.push_back(wanted);
    return isOffered;
  };

  PhysicalDeviceFeatures2 all;
  PhysicalDevice8BitStorageFeatures bytes;
  PhysicalDevice16BitStorageFeatures halves;
  PhysicalDeviceShaderIntegerDotProductFeatures dots;
  addToChain(all.head, halves);
  if (enable("VK_KHR_8bit_storage"))
    addToChain(all.head, bytes);
  if (enable("VK_KHR_shader_integer_dot_product"))
    addToChain(all.head, dots);
  PhysicalDeviceShaderFloat16Int8Features floats;
  PhysicalDeviceVulkanMemoryModelFeatures model;
  PhysicalDeviceSubgroupSizeControlFeatures subgroups;
  PhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
  if (vk->listMatrices && enable("VK_KHR_cooperative_matrix") &&
      enable("VK_KHR_shader_float16_int8") &&
      enable("VK_KHR_vulkan_memory_model") &&
      enable("VK_EXT_subgroup_size_control")) {
    addToChain(all.head, floats);
    addToChain(all.head, model);
    addToChain(all.head, subgroups);
    addToChain(all.head, matrices);
  }
  vk->getFeatures(physical, &all);
  matrices.robustBufferAccess = false;
  // The others stay off, since some slow every shader down.
  PhysicalDeviceFeatures core{.shaderFloat64 = all.features.shaderFloat64,
                              .shaderInt64 = all.features.shaderInt64};
  features = core.shaderInt64 * NN_GPU_HAS_INT64 |
             core.shaderFloat64 * NN_GPU_HAS_FLOAT64 |
             bytes.storageBuffer8BitAccess * NN_GPU_HAS_8_BIT_STORAGE |
             halves.storageBuffer16BitAccess * NN_GPU_HAS_16_BIT_STORAGE |
             dots.shaderIntegerDotProduct * NN_GPU_HAS_DOT_PRODUCT;
  askLimits(enable("VK_KHR_shader_float_controls"));
  if (matrices.cooperativeMatrix && floats.shaderFloat16 &&
      model.vulkanMemoryModel && subgroups.subgroupSizeControl &&
      subgroups.computeFullSubgroups)
    askMatrices();

  float priority = 1;
  DeviceQueueCreateInfo queues{.family = queueFamily, .priorities = &priority};
  DeviceCreateInfo info{.head = {.next = all.head.next},
                        .queues = &queues,
                        .extensionCount = uint32_t(extensions.size()),
                        .extensions = extensions.data(),
                        .features = &core};
  void *made = nullptr;
  NN_TRY(check(vk->createDevice(physical, &info, nullptr, &made),
               "open the device"));
  logical = {made, [this](void *own) { vk->destroyDevice(own, nullptr); }};
  vk->getQueue(made, queueFamily, 0, &commandQueue);
  return NN_OK;
}

nn_status Device::begin(Commands &commands) {
  constexpr const char *what = "record commands";
  if (commands.buffer) {
    NN_TRY(check(vk->resetCommands(get(), commands.pool.handle, 0), what));
  } else {
    NN_TRY(
        make(vk->commandPools, {.family = queueFamily}, commands.pool, what));
    CommandBufferAllocateInfo info{.pool = commands.pool.handle};
    NN_TRY(check(vk->allocateCommands(get(), &info, &commands.buffer), what));
  }
  CommandBufferBeginInfo info;
  return check(vk->begin(commands.buffer, &info), what);
}

void Device::addBarrier(const Commands &commands) const {
  constexpr uint32_t kernelsAndCopies = 0x800 | 0x1000, host = 0x4000;
  // Of kernels, copies and the host.
  constexpr uint32_t reads = 0x20 | 0x800 | 0x2000, writes = 0x40 | 0x1000;
  MemoryBarrier barrier{.before = writes, .after = reads | writes};
  vk->barrier(commands.buffer, kernelsAndCopies, kernelsAndCopies | host, 0, 1,
              &barrier, 0, nullptr, 0, nullptr);
}

nn_status Device::end(const Commands &commands) const {
  return check(vk->end(commands.buffer), "record commands");
}

nn_status Device::submit(const Commands &commands) {
  SubmitInfo info{.commandBuffers = &commands.buffer};
  NN_TRY(check(vk->resetFences(get(), 1, &fence.handle), "reset a fence"));
  NN_TRY(check(vk->submit(commandQueue, 1, &info, fence.handle),
               "start its work"));
  if (check(vk->wait(get(), 1, &fence.handle, true, UINT64_MAX),
            "finish its work") == NN_OK)
    return NN_OK;
  // Whatever the error, nothing may be freed while the work still runs.
  vk->waitIdle(get());
  return NN_DEVICE_LOST;
}

} // namespace nn::runtime::vulkan

constinit const nn_driver nn_driver_vulkan =
    nn::runtime::gpu::makeDriver<nn::runtime::vulkan::Device>();
