#ifndef NN_RUNTIME_DRIVERS_GPU_GPUSTEP_H
#define NN_RUNTIME_DRIVERS_GPU_GPUSTEP_H

#include "Gpu.h"

namespace nn::runtime {

/// A step on its device: its code, its memory, and its sizes in the last run.
class GpuStep {
public:
  explicit GpuStep(Gpu &device) : device(device) {}
  ~GpuStep();

  /// Compiles the payload, unless `cached` holds something.
  nn_status prepare(const nn_driver_payload &payload, std::string_view cached);
  nn_status run(const nn_driver_tensor *inputs,
                const nn_driver_tensor *outputs);

  std::unique_ptr<GpuCode> code;
  /// Between the two calls that save it.
  std::string saved;

private:
  struct Buffer {
    void *memory = nullptr;
    uint64_t capacity = 0, needed = 0;
  };

  nn_status place(const nn_driver_payload &payload);
  nn_status evaluate(const nn_gpu_size &size, const nn_driver_tensor *inputs,
                     int64_t &value);
  nn_status evaluateSizes(const nn_driver_tensor *inputs);
  nn_status sendTable();
  nn_status grow(Buffer &buffer);
  nn_status bindArguments(const nn_driver_tensor *inputs,
                          const nn_driver_tensor *outputs);

  Gpu &device;
  GpuProgram program;
  /// Of the constants, the scratch memory and the table.
  std::vector<GpuAddress> places;
  /// What holds those.
  std::vector<void *> memories;
  std::vector<Buffer> working;
  std::vector<int64_t> sizes;
  std::vector<int32_t> table;
  bool isTableSent = false;
  GpuCall call;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_GPU_GPUSTEP_H
