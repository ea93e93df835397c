// The structs of Vulkan 1.1 and its extensions that the driver uses, so that
// building needs no SDK. Each has the layout of its namesake in vulkan_core.h,
// and defaults for what the driver never varies.
#ifndef NN_RUNTIME_DRIVERS_VULKAN_VULKANTYPES_H
#define NN_RUNTIME_DRIVERS_VULKAN_VULKANTYPES_H

#include <cstddef>
#include <cstdint>

namespace nn::runtime::vulkan {

/// Instances, devices, queues and command buffers are pointers instead.
using Handle = uint64_t;

constexpr uint32_t version11 = 1 << 22 | 1 << 12;
constexpr uint32_t computeStage = 0x20, storageBuffer = 7;

/// The start of most structs.
template <uint32_t Type>
struct Head {
  uint32_t type = Type;
  void *next = nullptr;
};

struct ApplicationInfo {
  Head<0> head = {};
  const char *name = nullptr;
  uint32_t version = 0;
  const char *engine = "nn-mlir";
  uint32_t engineVersion = 0, apiVersion = version11;
};

struct InstanceCreateInfo {
  Head<1> head = {};
  uint32_t flags = 0;
  const ApplicationInfo *application;
  uint32_t layerCount = 0;
  const char *const *layers = nullptr;
  uint32_t extensionCount = 0;
  const char *const *extensions = nullptr;
};

struct ExtensionProperties {
  char name[256];
  uint32_t version;
};

struct alignas(uint64_t) PhysicalDeviceLimits {
  uint32_t ofImages[7];
  uint32_t maxStorageBufferRange, maxPushConstantsSize,
      maxMemoryAllocationCount;
  uint32_t ofSamplers[9];
  uint32_t maxPerStageDescriptorStorageBuffers;
  uint32_t ofGraphics[34];
  uint32_t maxComputeSharedMemorySize, maxComputeWorkGroupCount[3],
      maxComputeWorkGroupInvocations, maxComputeWorkGroupSize[3];
  uint32_t ofViewports[20];
  uint64_t minStorageBufferOffsetAlignment;
  uint32_t rest[42];
};

struct PhysicalDeviceProperties {
  enum Kind : uint32_t { Other, Integrated, Discrete, Virtual, Cpu };

  uint32_t apiVersion, driverVersion, vendorID, deviceID;
  Kind deviceType;
  char deviceName[256];
  uint8_t pipelineCacheUUID[16];
  PhysicalDeviceLimits limits;
  uint32_t sparseProperties[5];
};

struct PhysicalDeviceProperties2 {
  Head<1000059001> head = {};
  PhysicalDeviceProperties properties{};
};

struct PhysicalDeviceMaintenance3Properties {
  Head<1000168000> head = {};
  uint32_t maxPerSetDescriptors = 0;
  uint64_t maxMemoryAllocationSize = 0;
};

struct PhysicalDeviceSubgroupProperties {
  static constexpr uint32_t basicAndArithmetic = 1 | 4;

  Head<1000094000> head = {};
  uint32_t subgroupSize = 0, supportedStages = 0, supportedOperations = 0,
           quadOperationsInAllStages = 0;
};

struct PhysicalDeviceFloatControlsProperties {
  Head<1000197000> head = {};
  uint32_t before[3] = {}, shaderSignedZeroInfNanPreserveFloat32 = 0,
           shaderSignedZeroInfNanPreserveFloat64 = 0, rest[12] = {};
};

struct PhysicalDeviceFeatures {
  uint32_t before[39] = {}, shaderFloat64 = 0, shaderInt64 = 0, rest[14] = {};
};

struct PhysicalDeviceFeatures2 {
  Head<1000059000> head = {};
  PhysicalDeviceFeatures features = {};
};

struct PhysicalDevice8BitStorageFeatures {
  Head<1000177000> head = {};
  uint32_t storageBuffer8BitAccess = 0, rest[2] = {};
};

struct PhysicalDevice16BitStorageFeatures {
  Head<1000083000> head = {};
  uint32_t storageBuffer16BitAccess = 0, rest[3] = {};
};

struct PhysicalDeviceShaderIntegerDotProductFeatures {
  Head<1000280000> head = {};
  uint32_t shaderIntegerDotProduct = 0;
};

struct PhysicalDeviceShaderFloat16Int8Features {
  Head<1000082000> head = {};
  uint32_t shaderFloat16 = 0, shaderInt8 = 0;
};

struct PhysicalDeviceVulkanMemoryModelFeatures {
  Head<1000211000> head = {};
  uint32_t vulkanMemoryModel = 0, rest[2] = {};
};

struct PhysicalDeviceSubgroupSizeControlFeatures {
  Head<1000225002> head = {};
  uint32_t subgroupSizeControl = 0, computeFullSubgroups = 0;
};

struct PhysicalDeviceSubgroupSizeControlProperties {
  Head<1000225000> head = {};
  uint32_t minSubgroupSize = 0, maxSubgroupSize = 0,
           maxComputeWorkgroupSubgroups = 0, requiredSubgroupSizeStages = 0;
};

struct PhysicalDeviceCooperativeMatrixFeaturesKHR {
  Head<1000506000> head = {};
  uint32_t cooperativeMatrix = 0, robustBufferAccess = 0;
};

struct CooperativeMatrixPropertiesKHR {
  static constexpr uint32_t float16 = 0, float32 = 1, subgroup = 3;

  Head<1000506001> head = {};
  uint32_t rows = 0, columns = 0, depth = 0, left = 0, right = 0, sum = 0,
           result = 0, saturates = 0, scope = 0;
};

struct QueueFamilyProperties {
  static constexpr uint32_t computes = 2;

  uint32_t queueFlags, rest[5];
};

struct PhysicalDeviceMemoryProperties {
  static constexpr uint32_t onDevice = 1, visibleAndCoherent = 2 | 4,
                            cached = 8;

  uint32_t memoryTypeCount;
  struct {
    uint32_t flags, heap;
  } memoryTypes[32];
  uint32_t memoryHeapCount;
  uint64_t memoryHeaps[16][2];
};

struct DeviceQueueCreateInfo {
  Head<2> head = {};
  uint32_t flags = 0, family, count = 1;
  const float *priorities;
};

struct DeviceCreateInfo {
  Head<3> head = {};
  uint32_t flags = 0, queueCount = 1;
  const DeviceQueueCreateInfo *queues;
  uint32_t layerCount = 0;
  const char *const *layers = nullptr;
  uint32_t extensionCount;
  const char *const *extensions;
  const PhysicalDeviceFeatures *features;
};

struct SubmitInfo {
  Head<4> head = {};
  uint32_t waitCount = 0;
  const void *waits = nullptr, *stages = nullptr;
  uint32_t commandBufferCount = 1;
  void *const *commandBuffers;
  uint32_t signalCount = 0;
  const void *signals = nullptr;
};

struct MemoryRequirements {
  uint64_t size, alignment;
  uint32_t memoryTypeBits;
};

struct MemoryAllocateInfo {
  Head<5> head = {};
  uint64_t size;
  uint32_t memoryType;
};

struct FenceCreateInfo {
  Head<8> head = {};
  uint32_t flags = 0;
};

struct BufferCreateInfo {
  static constexpr uint32_t copiesAndStorage = 1 | 2 | 0x20;

  Head<12> head = {};
  uint32_t flags = 0;
  uint64_t size;
  uint32_t usage = copiesAndStorage, sharing = 0, familyCount = 0;
  const uint32_t *families = nullptr;
};

struct BufferCopy {
  uint64_t from, to, size;
};

struct ShaderModuleCreateInfo {
  Head<16> head = {};
  uint32_t flags = 0;
  size_t bytes;
  const uint32_t *code;
};

struct PipelineCacheCreateInfo {
  Head<17> head = {};
  uint32_t flags = 0;
  size_t bytes;
  const void *data;
};

struct PipelineShaderStageRequiredSubgroupSizeCreateInfo {
  Head<1000225001> head = {};
  uint32_t size;
};

struct PipelineShaderStageCreateInfo {
  static constexpr uint32_t fullSubgroups = 2;

  Head<18> head = {};
  uint32_t flags = 0, stage = computeStage;
  Handle module;
  const char *name = "main";
  const void *specialization = nullptr;
};

struct ComputePipelineCreateInfo {
  Head<29> head = {};
  uint32_t flags = 0;
  PipelineShaderStageCreateInfo stage;
  Handle layout, base = 0;
  int32_t baseIndex = -1;
};

struct PushConstantRange {
  uint32_t stages = computeStage, offset = 0, size;
};

struct PipelineLayoutCreateInfo {
  Head<30> head = {};
  uint32_t flags = 0, setCount = 1;
  const Handle *sets;
  uint32_t rangeCount = 1;
  const PushConstantRange *ranges;
};

struct DescriptorSetLayoutBinding {
  uint32_t binding, kind = storageBuffer, count = 1, stages = computeStage;
  const Handle *samplers = nullptr;
};

struct DescriptorSetLayoutCreateInfo {
  Head<32> head = {};
  uint32_t flags = 0, bindingCount;
  const DescriptorSetLayoutBinding *bindings;
};

struct DescriptorPoolSize {
  uint32_t kind = storageBuffer, count;
};

struct DescriptorPoolCreateInfo {
  Head<33> head = {};
  uint32_t flags = 0, maxSets, sizeCount = 1;
  const DescriptorPoolSize *sizes;
};

struct DescriptorSetAllocateInfo {
  Head<34> head = {};
  Handle pool;
  uint32_t count = 1;
  const Handle *layouts;
};

struct DescriptorBufferInfo {
  Handle buffer;
  uint64_t offset, range;
};

struct WriteDescriptorSet {
  Head<35> head = {};
  Handle set;
  uint32_t binding, element = 0, count = 1, kind = storageBuffer;
  const void *images = nullptr;
  const DescriptorBufferInfo *buffers;
  const void *views = nullptr;
};

struct CommandPoolCreateInfo {
  Head<39> head = {};
  uint32_t flags = 0, family;
};

struct CommandBufferAllocateInfo {
  Head<40> head = {};
  Handle pool;
  uint32_t level = 0, count = 1;
};

struct CommandBufferBeginInfo {
  Head<42> head = {};
  uint32_t flags = 0;
  const void *inheritance = nullptr;
};

struct MemoryBarrier {
  Head<46> head = {};
  uint32_t before, after;
};

} // namespace nn::runtime::vulkan

#endif // NN_RUNTIME_DRIVERS_VULKAN_VULKANTYPES_H
