#include "DeviceQuery.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Compiler/Pipeline.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Formats/NNAPI/DeviceQuery.h"

using namespace mlir;
using namespace nn;

static int32_t getType(DeviceKind kind) {
  return kind == DeviceKind::Gpu         ? ANEURALNETWORKS_DEVICE_GPU
         : kind == DeviceKind::Simulator ? ANEURALNETWORKS_DEVICE_OTHER
                                         : ANEURALNETWORKS_DEVICE_ACCELERATOR;
}

static nnapi::DeviceFacts describe(const Device &device, Block *graph) {
  nnapi::DeviceFacts facts{device.name,
                           device.driver,
                           getType(device.backend->getKind()),
                           getClaimedCustomOps(device),
                           {},
                           {}};
  for (const auto &[key, value] : device.options)
    facts.options.insert(facts.options.end(), {key, value});
  if (!graph)
    return facts;
  for (Operation &op : llvm::make_filter_range(*graph, isPlaced))
    if (!isa<CheckOp>(op) && !findRefusal(device, &op).empty())
      op.getLoc()->walk([&](Location part) {
        auto node = dyn_cast<NameLoc>(part);
        StringRef name = node ? node.getName() : StringRef();
        if (uint32_t operation = 0; !name.consumeInteger(10, operation))
          facts.refusals.push_back(operation);
        return WalkResult::advance();
      });
  return facts;
}

FailureOr<std::string> nn::queryDevices(StringRef deviceFile, ModuleOp model,
                                        MLIRContext &context) {
  // The file names its ops.
  context.loadDialect<NNDialect>();
  PassManager pm(&context, ModuleOp::getOperationName());
  buildSimplifyPipeline(pm);
  if (model && failed(pm.run(model)))
    return failure();
  FailureOr<Machine> machine = readDeviceFile(deviceFile, &context);
  if (failed(machine))
    return failure();
  Block *graph = model
                     ? &model.lookupSymbol<func::FuncOp>(kModelFunction).front()
                     : nullptr;
  return nnapi::writeDeviceList(
      llvm::map_to_vector<0>(machine->devices, [&](const Device &device) {
        return describe(device, graph);
      }));
}
