#ifndef NN_RUNTIME_EXECUTION_DIRECT_DIRECTLANES_H
#define NN_RUNTIME_EXECUTION_DIRECT_DIRECTLANES_H

#include "DirectCompilation.h"
#include "Runtime/Execution/Lanes.h"

namespace nn::runtime {

/// Runs each device step from host memory to host memory, so no tensor is ever
/// lost with a device.
class DirectLanes final : public Lanes {
public:
  DirectLanes(const DirectCompilation &compilation, const RunParts &parts)
      : Lanes(compilation, parts), compilation(compilation),
        model(compilation.model()) {}

  nn_status beginRun() override;
  void endRun(nn_status outcome) override;
  bool isQuarantined(uint32_t step) const override {
    return compilation.deviceOf(step).runsToSkip > 0;
  }
  nn_status start(uint32_t step, bool overlaps) override;
  nn_status finish(uint32_t step) override;

private:
  bool isReady(const Plan &plan);
  nn_status execute(uint32_t step, std::span<nn_driver_tensor> arguments);
  nn_status download(uint32_t step, const nn_driver_tensor &output,
                     void *destination);
  nn_status collect(uint32_t step, std::span<const nn_driver_tensor> outputs);
  nn_status check(uint32_t step, std::span<const nn_driver_tensor> outputs);

  const DirectCompilation &compilation;
  const ModelTables &model;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DIRECT_DIRECTLANES_H
