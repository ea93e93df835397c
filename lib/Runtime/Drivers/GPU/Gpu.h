// What the GPU drivers share: the driver table's entries, written
// against a small interface.
#ifndef NN_RUNTIME_DRIVERS_GPU_GPU_H
#define NN_RUNTIME_DRIVERS_GPU_GPU_H

#include "GpuProgram.h"

#include <memory>
#include <mutex>
#include <span>
#include <string_view>

namespace nn::runtime {

/// A kernel's argument.
struct GpuAddress {
  void *memory;
  uint64_t offset;
  bool operator==(const GpuAddress &) const = default;
};

/// All that may differ between two runs of a step's launches.
struct GpuCall {
  std::vector<GpuAddress> arguments;
  /// For each launch. One with none is left out.
  std::vector<uint32_t> groups;
  /// Whether the step has dynamic sizes.
  bool isDynamic = false;
  bool operator==(const GpuCall &) const = default;
};

class GpuCode {
public:
  virtual ~GpuCode() = default;
  /// Launches all kernels, and waits for them.
  virtual nn_status run(const GpuProgram &program, const GpuCall &call) = 0;
  /// What `Gpu::load` can take in place of compiling.
  virtual nn_status save(std::string &saved) = 0;
};

/// One thread at a time calls it and its code, between `enter` and `leave`.
class Gpu {
public:
  virtual ~Gpu() = default;
  /// The machine's device number `index`, among those that count.
  struct Choice {
    uint32_t index = 0;
    bool countsSoftware = true;
  };
  virtual nn_status open(Choice choice) = 0;
  virtual nn_gpu_language getLanguage() const = 0;
  virtual nn_status enter() { return NN_OK; }
  virtual void leave() {}

  /// Compiles the program, unless `saved` holds something.
  virtual nn_status load(const GpuProgram &program, std::string_view saved,
                         std::unique_ptr<GpuCode> &code) = 0;
  virtual void release(void *memory) = 0;
  virtual nn_status upload(GpuAddress target, const void *source,
                           uint64_t bytes) = 0;
  virtual nn_status download(GpuAddress source, void *target,
                             uint64_t bytes) = 0;

  /// With the room past its end that kernels may read.
  nn_status allocate(uint64_t bytes, void *&memory);
  /// The most that `allocate` takes.
  uint64_t getMostBytes() const { return largestBuffer - 2 * NN_ALIGNMENT; }
  /// Fails if a kernel cannot reach so many bytes through one argument.
  nn_status checkArgument(uint64_t bytes) const;

  std::mutex queue;
  bool isLost = false;

protected:
  virtual nn_status allocateExactly(uint64_t bytes, void *&memory) = 0;

  /// In bytes. `open` asks the device.
  uint64_t largestBuffer = INT64_MAX, largestArgument = INT64_MAX;
};

/// Fails if the step needs more of `what` than the device has.
nn_status checkGpuLimit(const char *what, uint64_t needed, uint64_t most);

// The entries of a driver's table.
namespace gpu {
int32_t open(std::unique_ptr<Gpu> (*make)(), nn_driver_call *call,
             const char *const *options, uint32_t optionCount, void **device);
void close(void *device);
int32_t supports(void *device, const nn_driver_payload *payload);
int32_t prepare(nn_driver_call *call, void *device,
                const nn_driver_payload *payload, void **program);
int32_t loadProgram(nn_driver_call *call, void *device,
                    const nn_driver_payload *payload, const void *data,
                    uint64_t bytes, void **program);
int32_t saveProgram(nn_driver_call *call, void *device, void *program,
                    void *data, uint64_t *bytes);
void releaseProgram(void *device, void *program);
int32_t allocate(nn_driver_call *call, void *device, uint64_t bytes,
                 void **memory);
void releaseMemory(void *device, void *memory);
int32_t copyToDevice(nn_driver_call *call, void *device, void *memory,
                     const void *source, uint64_t bytes);
int32_t copyPartToDevice(nn_driver_call *call, void *device, void *memory,
                         uint64_t offset, const void *source, uint64_t bytes);
int32_t copyFromDevice(nn_driver_call *call, void *device, void *memory,
                       void *destination, uint64_t bytes);
int32_t execute(nn_driver_call *call, void *device, void *program,
                const nn_driver_tensor *inputs,
                const nn_driver_tensor *outputs);
void describe(nn_driver_info *info, const char *name);

/// `Device` is a `Gpu` with a `name`.
template <typename Device>
constexpr nn_driver makeDriver() {
  return {
      .struct_size = sizeof(nn_driver),
      .version = NN_DRIVER_VERSION,
      .describe = [](nn_driver_info *info) { describe(info, Device::name); },
      .open =
          [](nn_driver_call *call, const char *const *options, uint32_t count,
             void **device) {
            return open([] { return std::unique_ptr<Gpu>(new Device); }, call,
                        options, count, device);
          },
      .close = close,
      .supports = supports,
      .prepare = prepare,
      .release_program = releaseProgram,
      .allocate = allocate,
      .release_memory = releaseMemory,
      .copy_to_device = copyToDevice,
      .copy_from_device = copyFromDevice,
      .execute = execute,
      .check_ops = nullptr,
      .copy_part_to_device = copyPartToDevice};
}
} // namespace gpu

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_GPU_GPU_H
