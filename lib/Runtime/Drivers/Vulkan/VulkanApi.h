// The functions of Vulkan 1.1 that the driver uses.
#ifndef NN_RUNTIME_DRIVERS_VULKAN_VULKANAPI_H
#define NN_RUNTIME_DRIVERS_VULKAN_VULKANAPI_H

#include "VulkanTypes.h"

#include "Runtime/Drivers/GPU/VendorLibrary.h"

namespace nn::runtime::vulkan {

struct Loader : VendorLibrary {
  Loader() : VendorLibrary(vendorNames.vulkan) {}

  void *(*getFunction)(void *instance,
                       const char *) = find("vkGetInstanceProcAddr");
};

using Destroy = void (*)(void *device, Handle, const void *);

/// How objects with this description are made and ended.
template <typename Info>
struct Kind {
  int32_t (*create)(void *device, const Info *, const void *, Handle *);
  Destroy destroy;
};

/// They are valid for one instance.
struct Api {
  template <typename Item>
  using List = int32_t (*)(void *, uint32_t *, Item *);
  template <typename Answer>
  using Ask = void (*)(void *, Answer *);

  Api(const Loader &loader, void *instance)
      : loader(loader), instance(instance) {}
  Api(const Api &) = delete;
  ~Api() { destroyInstance(instance, nullptr); }

  VendorLibrary::Symbol find(const char *name) const {
    return {loader.getFunction(instance, name)};
  }

  const Loader &loader;
  void *instance;

  void (*destroyInstance)(void *, const void *) = find("vkDestroyInstance");
  List<void *> listDevices = find("vkEnumeratePhysicalDevices");
  int32_t (*listExtensions)(void *, const char *, uint32_t *,
                            ExtensionProperties *) =
      find("vkEnumerateDeviceExtensionProperties");
  void (*listQueues)(void *, uint32_t *, QueueFamilyProperties *) =
      find("vkGetPhysicalDeviceQueueFamilyProperties");
  Ask<PhysicalDeviceProperties> getProperties =
      find("vkGetPhysicalDeviceProperties");
  Ask<PhysicalDeviceProperties2> getProperties2 =
      find("vkGetPhysicalDeviceProperties2");
  Ask<PhysicalDeviceFeatures2> getFeatures =
      find("vkGetPhysicalDeviceFeatures2");
  Ask<PhysicalDeviceMemoryProperties> getMemoryTypes =
      find("vkGetPhysicalDeviceMemoryProperties");
  /// Null without VK_KHR_cooperative_matrix.
  List<CooperativeMatrixPropertiesKHR> listMatrices =
      find("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  int32_t (*createDevice)(void *, const DeviceCreateInfo *, const void *,
                          void **) = find("vkCreateDevice");
  void (*destroyDevice)(void *, const void *) = find("vkDestroyDevice");
  void (*getQueue)(void *, uint32_t, uint32_t,
                   void **) = find("vkGetDeviceQueue");

  Kind<BufferCreateInfo> buffers{find("vkCreateBuffer"),
                                 find("vkDestroyBuffer")};
  Kind<MemoryAllocateInfo> memories{find("vkAllocateMemory"),
                                    find("vkFreeMemory")};
  Kind<FenceCreateInfo> fences{find("vkCreateFence"), find("vkDestroyFence")};
  Kind<ShaderModuleCreateInfo> shaders{find("vkCreateShaderModule"),
                                       find("vkDestroyShaderModule")};
  Kind<PipelineCacheCreateInfo> caches{find("vkCreatePipelineCache"),
                                       find("vkDestroyPipelineCache")};
  Kind<PipelineLayoutCreateInfo> layouts{find("vkCreatePipelineLayout"),
                                         find("vkDestroyPipelineLayout")};
  Kind<DescriptorSetLayoutCreateInfo> setLayouts{
      find("vkCreateDescriptorSetLayout"),
      find("vkDestroyDescriptorSetLayout")};
  Kind<DescriptorPoolCreateInfo> setPools{find("vkCreateDescriptorPool"),
                                          find("vkDestroyDescriptorPool")};
  Kind<CommandPoolCreateInfo> commandPools{find("vkCreateCommandPool"),
                                           find("vkDestroyCommandPool")};

  void (*getRequirements)(void *, Handle, MemoryRequirements *) =
      find("vkGetBufferMemoryRequirements");
  int32_t (*bindMemory)(void *, Handle, Handle,
                        uint64_t) = find("vkBindBufferMemory");
  int32_t (*map)(void *, Handle, uint64_t, uint64_t, uint32_t,
                 void **) = find("vkMapMemory");
  int32_t (*createPipelines)(void *, Handle, uint32_t,
                             const ComputePipelineCreateInfo *, const void *,
                             Handle *) = find("vkCreateComputePipelines");
  Destroy destroyPipeline = find("vkDestroyPipeline");
  int32_t (*readCache)(void *, Handle, size_t *,
                       void *) = find("vkGetPipelineCacheData");
  int32_t (*allocateSets)(void *, const DescriptorSetAllocateInfo *,
                          Handle *) = find("vkAllocateDescriptorSets");
  void (*updateSets)(void *, uint32_t, const WriteDescriptorSet *, uint32_t,
                     const void *) = find("vkUpdateDescriptorSets");

  int32_t (*allocateCommands)(void *, const CommandBufferAllocateInfo *,
                              void **) = find("vkAllocateCommandBuffers");
  int32_t (*resetCommands)(void *, Handle,
                           uint32_t) = find("vkResetCommandPool");
  int32_t (*begin)(void *, const CommandBufferBeginInfo *) =
      find("vkBeginCommandBuffer");
  int32_t (*end)(void *) = find("vkEndCommandBuffer");
  void (*bindPipeline)(void *, uint32_t, Handle) = find("vkCmdBindPipeline");
  void (*bindSets)(void *, uint32_t, Handle, uint32_t, uint32_t, const Handle *,
                   uint32_t,
                   const uint32_t *) = find("vkCmdBindDescriptorSets");
  void (*push)(void *, Handle, uint32_t, uint32_t, uint32_t,
               const void *) = find("vkCmdPushConstants");
  void (*dispatch)(void *, uint32_t, uint32_t,
                   uint32_t) = find("vkCmdDispatch");
  void (*copy)(void *, Handle, Handle, uint32_t,
               const BufferCopy *) = find("vkCmdCopyBuffer");
  void (*barrier)(void *, uint32_t, uint32_t, uint32_t, uint32_t,
                  const MemoryBarrier *, uint32_t, const void *, uint32_t,
                  const void *) = find("vkCmdPipelineBarrier");

  int32_t (*submit)(void *, uint32_t, const SubmitInfo *,
                    Handle) = find("vkQueueSubmit");
  int32_t (*wait)(void *, uint32_t, const Handle *, uint32_t,
                  uint64_t) = find("vkWaitForFences");
  int32_t (*resetFences)(void *, uint32_t,
                         const Handle *) = find("vkResetFences");
  int32_t (*waitIdle)(void *) = find("vkDeviceWaitIdle");
};

} // namespace nn::runtime::vulkan

#endif // NN_RUNTIME_DRIVERS_VULKAN_VULKANAPI_H
