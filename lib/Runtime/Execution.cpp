#include "Execution.h"

#include "FloatMode.h"

using namespace nn::runtime;

nn_execution::nn_execution(std::shared_ptr<const Compilation> shared)
    : compilation(std::move(shared)), model(compilation->model()),
      tensors(model), bindings(model, tensors), report(model.steps.size()),
      launcher(*compilation, tensors, report) {}

nn_status nn_execution::run(std::span<Lane> burst) {
  hasRun = true;
  hasOutputShapes = false;
  report.reset();
  NN_TRY(bindings.checkComplete());

  StandardFloatMode floatMode;
  NN_TRY(launcher.run(burst));
  hasOutputShapes = true;
  NN_TRY(tensors.deliverOutputs());
  tensors.commitState();
  return NN_OK;
}
