/* A libvulkan in front of the real one. It turns the validation layer on, and
 * logs its messages. */
#include "gpu_shim.h"

#include <vulkan/vulkan.h>

static PFN_vkGetInstanceProcAddr find;
static struct {
  VkInstance instance;
  VkDebugUtilsMessengerEXT messenger;
} opened[64];
static int openedCount;
static void *library;

#define REAL(name) ((PFN_##name)dlsym(library, #name))

static VkBool32 report(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                       VkDebugUtilsMessageTypeFlagsEXT types,
                       const VkDebugUtilsMessengerCallbackDataEXT *data,
                       void *user) {
  note("message", data->pMessage);
  return VK_FALSE;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *given,
                               const void *allocator, VkInstance *made) {
  const char *layer = "VK_LAYER_KHRONOS_validation",
             *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkValidationFeatureEnableEXT hazards =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  VkValidationFeaturesEXT checks = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                    NULL, 1, &hazards};
  VkInstanceCreateInfo info = {
      given->sType, &checks, given->flags, given->pApplicationInfo, 1,
      &layer,       1,       &extension};
  VkResult result = enter("vkCreateInstance");
  if (result == VK_SUCCESS)
    result = REAL(vkCreateInstance)(&info, NULL, made);
  if (result != VK_SUCCESS)
    return result;
  int slot = openedCount++ % 64;
  opened[slot].instance = *made;
  VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = report};
  return ((PFN_vkCreateDebugUtilsMessengerEXT)find(
      *made, "vkCreateDebugUtilsMessengerEXT"))(*made, &listener, NULL,
                                                &opened[slot].messenger);
}

/* The messenger must end first, and would report itself as a leak. */
static void DestroyInstance(VkInstance own, const void *allocator) {
  for (int slot = 0; slot < 64; ++slot) {
    if (opened[slot].instance != own)
      continue;
    ((PFN_vkDestroyDebugUtilsMessengerEXT)find(
        own, "vkDestroyDebugUtilsMessengerEXT"))(own, opened[slot].messenger,
                                                 NULL);
    opened[slot].instance = NULL;
  }
  REAL(vkDestroyInstance)(own, NULL);
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device,
                                        VkPhysicalDeviceProperties *answer) {
  REAL(vkGetPhysicalDeviceProperties)(device, answer);
  VkPhysicalDeviceLimits *limits = &answer->limits;
  if (is("card"))
    answer->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (is("other"))
    ++answer->deviceID;
  if (is("old"))
    answer->apiVersion = VK_API_VERSION_1_0;
  if (is("plain")) {
    limits->maxComputeWorkGroupInvocations = 128;
    limits->maxComputeSharedMemorySize = 16384;
    limits->minStorageBufferOffsetAlignment = 256;
    limits->maxPerStageDescriptorStorageBuffers = 16;
    /* Far below the least allowed, so that small tensors pass it. */
    limits->maxComputeWorkGroupCount[0] = 7;
  }
  if (is("few_threads"))
    limits->maxComputeWorkGroupInvocations = 64;
  if (is("little_shared"))
    limits->maxComputeSharedMemorySize = 1024;
  if (is("few_buffers"))
    limits->maxPerStageDescriptorStorageBuffers = 2;
  if (is("short_range"))
    limits->maxStorageBufferRange = 4096;
  if (is("few_allocations"))
    limits->maxMemoryAllocationCount = 1;
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                         VkPhysicalDeviceProperties2 *answer) {
  REAL(vkGetPhysicalDeviceProperties2)(device, answer);
  for (VkBaseOutStructure *next = answer->pNext; next; next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES &&
        is("plain"))
      ((VkPhysicalDeviceSubgroupProperties *)next)->supportedOperations =
          VK_SUBGROUP_FEATURE_BASIC_BIT;
    if (next->sType ==
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES &&
        is("small_buffers"))
      ((VkPhysicalDeviceMaintenance3Properties *)next)
          ->maxMemoryAllocationSize = 200000;
  }
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice device,
                                       VkPhysicalDeviceFeatures2 *answer) {
  REAL(vkGetPhysicalDeviceFeatures2)(device, answer);
  if (!is("plain"))
    return;
  answer->features = (VkPhysicalDeviceFeatures){0};
  for (VkBaseOutStructure *next = answer->pNext; next; next = next->pNext)
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES)
      *(VkPhysicalDevice16BitStorageFeatures *)next =
          (VkPhysicalDevice16BitStorageFeatures){next->sType, next->pNext};
}

static VkResult
EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char *layer,
                                   uint32_t *count,
                                   VkExtensionProperties *list) {
  VkResult result =
      REAL(vkEnumerateDeviceExtensionProperties)(device, layer, count, list);
  if (is("plain"))
    *count = 0;
  return result;
}

/* The work has ended by then, as it has on a device that is really lost. */
static VkResult WaitForFences(VkDevice device, uint32_t count,
                              const VkFence *fences, VkBool32 all,
                              uint64_t timeout) {
  VkResult result = REAL(vkWaitForFences)(device, count, fences, all, timeout);
  return result == VK_SUCCESS ? enter("vkWaitForFences") : result;
}

static void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to,
                          uint32_t count, const VkBufferCopy *pieces) {
  enter("vkCmdCopyBuffer");
  REAL(vkCmdCopyBuffer)(commands, from, to, count, pieces);
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache,
                                       uint32_t count,
                                       const VkComputePipelineCreateInfo *info,
                                       const void *allocator,
                                       VkPipeline *made) {
  VkResult result = enter("vkCreateComputePipelines");
  /* Only shaders with cooperative matrices ask for a size of subgroup. */
  note("pipeline", info->stage.pNext ? "matrices" : "plain");
  return result ? result
                : REAL(vkCreateComputePipelines)(device, cache, count, info,
                                                 NULL, made);
}

static void DestroyFence(VkDevice device, VkFence fence,
                         const void *allocator) {
  if (!is("leaky"))
    REAL(vkDestroyFence)(device, fence, NULL);
}

/* These have up to six parameters, each of which fits a register. */
#define WATCHED(X)                                                             \
  X(CreateDevice)                                                              \
  X(CreateFence)                                                               \
  X(CreatePipelineCache)                                                       \
  X(CreateDescriptorSetLayout)                                                 \
  X(CreatePipelineLayout)                                                      \
  X(CreateShaderModule)                                                        \
  X(CreateBuffer)                                                              \
  X(AllocateMemory)                                                            \
  X(BindBufferMemory)                                                          \
  X(MapMemory)                                                                 \
  X(CreateDescriptorPool)                                                      \
  X(CreateCommandPool)                                                         \
  X(AllocateCommandBuffers)                                                    \
  X(BeginCommandBuffer)                                                        \
  X(AllocateDescriptorSets) X(EndCommandBuffer) X(QueueSubmit)

typedef VkResult (*Plain)(void *, void *, void *, void *, void *, void *);

#define DEFINE(name)                                                           \
  static VkResult name(void *a, void *b, void *c, void *d, void *e, void *f) { \
    VkResult result = enter("vk" #name);                                       \
    return result ? result                                                     \
                  : ((Plain)dlsym(library, "vk" #name))(a, b, c, d, e, f);     \
  }
WATCHED(DEFINE)

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance own, const char *name) {
  if (!find) {
    library = dlopen(REAL_LIBRARY, RTLD_NOW);
    find = REAL(vkGetInstanceProcAddr);
  }
#define OFFER(function)                                                        \
  if (strcmp(name, "vk" #function) == 0)                                       \
    return (PFN_vkVoidFunction)function;
  WATCHED(OFFER)
  OFFER(CreateInstance)
  OFFER(DestroyInstance)
  OFFER(GetPhysicalDeviceProperties)
  OFFER(GetPhysicalDeviceProperties2)
  OFFER(GetPhysicalDeviceFeatures2)
  OFFER(EnumerateDeviceExtensionProperties)
  OFFER(WaitForFences)
  OFFER(CmdCopyBuffer)
  OFFER(CreateComputePipelines)
  OFFER(DestroyFence)
  return find(own, name);
}
