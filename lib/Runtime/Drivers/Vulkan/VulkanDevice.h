#ifndef NN_RUNTIME_DRIVERS_VULKAN_VULKANDEVICE_H
#define NN_RUNTIME_DRIVERS_VULKAN_VULKANDEVICE_H

#include "VulkanApi.h"

#include "Runtime/Drivers/GPU/Gpu.h"

#include <functional>
#include <utility>

namespace nn::runtime::vulkan {

nn_status check(int32_t result, const char *what);

/// A kind of cooperative matrix, and the threads in a subgroup that has one.
struct MatrixKind {
  uint32_t feature, side, threads;
};
constexpr MatrixKind matrixKinds[] = {{NN_GPU_HAS_MATRICES_16, 16, 32},
                                      {NN_GPU_HAS_MATRICES_8, 8, 8}};

/// An object of a device.
class Owned {
public:
  Owned() = default;
  Owned(void *device, Destroy destroy, Handle handle)
      : handle(handle), device(device), destroy(destroy) {}
  Owned(Owned &&other) noexcept { *this = std::move(other); }
  Owned &operator=(Owned &&other) noexcept {
    std::swap(handle, other.handle);
    std::swap(device, other.device);
    std::swap(destroy, other.destroy);
    return *this;
  }
  ~Owned() {
    if (handle)
      destroy(device, handle, nullptr);
  }

  Handle handle = 0;

private:
  void *device = nullptr;
  Destroy destroy = nullptr;
};

/// What the driver's memory handles point to.
struct Buffer {
  Owned memory, buffer;
  uint64_t bytes = 0;
  /// Null unless the host can reach it.
  char *mapped = nullptr;
};

/// A command buffer, which ends with its pool.
struct Commands {
  Owned pool;
  void *buffer = nullptr;
};

class Device : public Gpu {
public:
  static constexpr const char *name = "vulkan";
  nn_gpu_language getLanguage() const override { return NN_GPU_SPIRV; }

  nn_status open(Choice choice) override;
  nn_status load(const GpuProgram &program, std::string_view saved,
                 std::unique_ptr<GpuCode> &code) override;
  void release(void *memory) override;
  nn_status upload(GpuAddress target, const void *source,
                   uint64_t bytes) override;
  nn_status download(GpuAddress source, void *target, uint64_t bytes) override;

  template <typename Info>
  nn_status make(const Kind<Info> &kind, const Info &info, Owned &made,
                 const char *what) {
    Handle object = 0;
    NN_TRY(check(kind.create(get(), &info, nullptr, &object), what));
    made = {get(), kind.destroy, object};
    return NN_OK;
  }

  /// Makes the commands, or empties them.
  nn_status begin(Commands &commands);
  /// Later commands, and the host, then see what earlier ones wrote.
  void addBarrier(const Commands &commands) const;
  nn_status end(const Commands &commands) const;
  /// Waits for them too.
  nn_status submit(const Commands &commands);
  void *get() const { return logical.get(); }

  std::unique_ptr<Api> vk;
  PhysicalDeviceProperties properties{};
  /// Of `nn_gpu_feature`.
  uint32_t features = 0;
  /// Whether a shader can ask that NaNs and infinities be kept.
  bool keepsSpecialValues = false;
  /// A new buffer may have an old one's address, so this ends recordings.
  uint64_t releaseCount = 0;

private:
  enum class Use { Kernels, Staging };

  nn_status choose(Choice choice);
  nn_status connect();
  void askLimits(bool hasFloatControls);
  void askMatrices();
  nn_status allocateExactly(uint64_t bytes, void *&memory) override;
  nn_status makeBuffer(uint64_t bytes, Use use, Buffer &made);
  /// Through the staging buffer, a piece at a time.
  nn_status transfer(GpuAddress address, const char *source, char *target,
                     uint64_t bytes);

  void *physical = nullptr, *commandQueue = nullptr;
  std::unique_ptr<void, std::function<void(void *)>> logical;
  uint32_t queueFamily = 0, allocationCount = 0;
  PhysicalDeviceMemoryProperties memoryTypes{};
  Owned fence;
  Buffer staging;
  Commands copying;
};

} // namespace nn::runtime::vulkan

#endif // NN_RUNTIME_DRIVERS_VULKAN_VULKANDEVICE_H
