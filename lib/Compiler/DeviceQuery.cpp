#include "DeviceQuery.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "nn/Compiler/Pipeline.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Formats/NNAPI/DeviceQuery.h"
#include "nn/Transforms/AskDrivers.h"

using namespace mlir;
using namespace nn;

static int32_t getType(DeviceKind kind) {
  return kind == DeviceKind::Gpu         ? ANEURALNETWORKS_DEVICE_GPU
         : kind == DeviceKind::Simulator ? ANEURALNETWORKS_DEVICE_OTHER
                                         : ANEURALNETWORKS_DEVICE_ACCELERATOR;
}

/// Of a device that no file describes, and that takes every op.
static llvm::json::Object describeBuiltIn(const Device &device) {
  llvm::json::Object performance, options;
  for (const auto &[type, figures] : device.performance)
    performance[type] =
        llvm::json::Object{{"time", figures.time}, {"power", figures.power}};
  for (const auto &[key, value] : device.options)
    options[key] = value;
  const DeviceCosts &costs = device.costs;
  return llvm::json::Object{
      {"name", device.name},
      {"driver", device.driver},
      {"ops", llvm::json::Array{"*"}},
      {"performance", std::move(performance)},
      {"options", std::move(options)},
      {"costs", llvm::json::Object{{"launch_us", costs.launchMicroseconds},
                                   {"op_us", costs.opMicroseconds},
                                   {"transfer_us_per_mb",
                                    costs.transferMicrosecondsPerMegabyte}}}};
}

static nnapi::DeviceFacts describe(const Device &device, Block *graph) {
  nnapi::DeviceFacts facts;
  facts.name = device.name;
  facts.driver = device.driver;
  facts.type = getType(device.backend->getKind());
  facts.claims = getClaimedCustomOps(device);
  llvm::json::Object source =
      device.source.empty() ? describeBuiltIn(device) : device.source;
  for (const auto &[key, value] : device.options) {
    if (key == nnapi::kLibrarySetting ||
        StringRef(key).contains(nnapi::kOperandSetting)) {
      facts.settings.insert(facts.settings.end(), {key, value});
      source.getObject("options")->erase(key);
    } else if (key != kPayloadOption) {
      facts.options.insert(facts.options.end(), {key, value});
    }
  }
  facts.description =
      llvm::formatv("{0}", llvm::json::Value(std::move(source)));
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

FailureOr<std::string> nn::queryDevices(const PartitionOptions &options,
                                        ModuleOp model, MLIRContext &context) {
  // The file names its ops.
  context.loadDialect<NNDialect>();
  PassManager pm(&context, ModuleOp::getOperationName());
  buildSimplifyPipeline(pm);
  if (model && failed(pm.run(model)))
    return failure();
  FailureOr<Machine> machine = readDeviceFile(options.devices, &context);
  if (failed(machine) ||
      (model && failed(askDrivers(options.drivers, machine->devices, model))))
    return failure();
  Block *graph = model
                     ? &model.lookupSymbol<func::FuncOp>(kModelFunction).front()
                     : nullptr;
  return nnapi::writeDeviceList(
      llvm::map_to_vector<0>(machine->devices, [&](const Device &device) {
        return describe(device, graph);
      }));
}
