#ifndef NN_RUNTIME_DRIVERS_GPU_GPUPROGRAM_H
#define NN_RUNTIME_DRIVERS_GPU_GPUPROGRAM_H

#include "nn/Runtime/driver.h"
#include "nn/Runtime/gpu_program.h"

#include <string>
#include <vector>

namespace nn::runtime {

/// An `nn_gpu_program`, copied out of its payload.
struct GpuProgram {
  static bool isIn(const nn_driver_payload &payload, nn_gpu_language language);
  /// Checks every count and index. The payload must hold one.
  nn_status read(const nn_driver_payload &payload);

  nn_gpu_program header{};
  std::vector<nn_gpu_launch> launches;
  std::vector<nn_gpu_argument> arguments;
  /// With size 0, so that a size's number is its index.
  std::vector<nn_gpu_size> sizes;
  std::vector<nn_gpu_table_entry> table;
  std::vector<nn_gpu_shader> shaders;
  std::string source;

private:
  bool isConsistent(const nn_driver_payload &payload) const;
};

inline std::string getKernelName(uint32_t kernel) {
  return NN_GPU_KERNEL_PREFIX + std::to_string(kernel);
}

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_GPU_GPUPROGRAM_H
