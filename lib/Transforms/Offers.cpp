// Which devices can run each op.

#include "Partitioning.h"

#include "nn/Support/DataTypes.h"
#include "nn/Support/Drivers.h"
#include "nn/Transforms/Claims.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace nn;
namespace json = llvm::json;

/// As a device file writes it. A flag that is not set has no attribute.
static json::Value toJSON(Attribute attribute) {
  if (!attribute)
    return false;
  return TypeSwitch<Attribute, json::Value>(attribute)
      .Case([](UnitAttr) { return true; })
      .Case([](BoolAttr value) { return value.getValue(); })
      .Case([](IntegerAttr value) { return value.getInt(); })
      .Case([](FloatAttr value) { return value.getValueAsDouble(); })
      .Case([](StringAttr value) { return json::fixUTF8(value.getValue()); })
      .Case([](DenseI64ArrayAttr values) {
        return json::Array(values.asArrayRef());
      })
      .Case<
#define GET_ATTRDEF_LIST
#include "nn/Dialect/IR/Attributes.cpp.inc"
          >([](auto value) -> json::Value {
        if constexpr (std::is_same_v<decltype(value), DimsAttr>)
          return "dynamic";
        else
          return stringifyEnum(value.getValue());
      })
      .Default([](Attribute) { return nullptr; });
}

static bool isSameValue(const json::Value &a, const json::Value &b) {
  // The ops' real numbers are float32, and the file's are decimal.
  if (a.getAsNumber() && b.getAsNumber() && !a.getAsInteger())
    return static_cast<float>(*a.getAsNumber()) ==
           static_cast<float>(*b.getAsNumber());
  return a == b;
}

static bool names(const OpRule &rule, Operation *op) {
  return rule.name == op->getName().getStringRef() ||
         (rule.name == "*" && !isa<CustomOp>(op));
}

/// A value of the wrong kind would never match, and nobody would notice. Only
/// an op can show which kind is right.
static LogicalResult checkKinds(const Device &device, const OpRule &rule,
                                Operation *op) {
  for (const auto &[name, allowed] : rule.attributes) {
    json::Value value = toJSON(op->getAttr(name));
    for (const json::Value &candidate : allowed)
      if (op->getAttr(name) && !isa<DimsAttr>(op->getAttr(name)) &&
          candidate.kind() != value.kind())
        return emitError(device.loc)
               << llvm::formatv(
                      "device \"{0}\" allows {1} as the {2} of {3}, "
                      "but needs a list of whole values, such as [{4}]",
                      device.name, candidate, name, rule.name, value)
                      .str();
  }
  return success();
}

/// Empty if the rule, which names the op, lets it through.
static std::string findObjection(const OpRule &rule, Operation *op,
                                 StringRef type) {
  if (!rule.types.empty() && !llvm::is_contained(rule.types, type))
    return ("does not take it on " + type).str();
  for (const auto &[name, allowed] : rule.attributes) {
    json::Value value = toJSON(op->getAttr(name));
    if (llvm::none_of(allowed, [&](const json::Value &candidate) {
          return isSameValue(value, candidate);
        }))
      return llvm::formatv("does not take it with {0} {1}", name, value);
  }
  return {};
}

/// Empty if the GPU generator has a kernel for the op.
static StringRef findGpuObjection(Operation *op) {
  if (op->hasTrait<Serial>())
    return "has no kernel for a serial op";
  for (Value tensor :
       llvm::concat<Value>(op->getOperands(), op->getResults())) {
    Type element = elementTypeOf(tensor);
    if (isa<ComplexType>(element) || (element.isFloat() && !element.isF32()))
      return "takes no real type but float32";
    // Its positions have 32 bits, with room for padding.
    int64_t count = countElements(shapeOf(tensor));
    if (count == 0 || count > (1 << 28))
      return "takes only tensors of 1 to 2^28 elements";
  }
  return {};
}

/// Empty if the device can run the op.
static std::string findObjection(const Device &device, Operation *op,
                                 StringRef type) {
  std::string objection = "does not take it";
  for (const OpRule &rule : device.ops)
    if (!objection.empty() && names(rule, op))
      objection = findObjection(rule, op, type);
  if (objection.empty() && !device.performance.contains(type.str()))
    return ("has no figure for " + type).str();
  bool isGpu = isGpuDriver(device.driver);
  if (objection.empty() && !getUsedSymbols(op).empty() &&
      (isGpu || device.options.contains(kPayloadOption.str())))
    return "takes only fixed shapes";
  if (objection.empty() && isGpu)
    return findGpuObjection(op).str();
  return objection;
}

static InFlightDiagnostic refuseCustomOp(Location loc, StringRef name) {
  return emitError(loc)
         << "custom op '" << name << "' is not supported: "
         << (name == "edgetpu-custom-op"
                 ? "it is a compiled Edge TPU program, which no CPU can run; "
                   "use the model from before edgetpu_compiler"
                 : "it has no CPU version, and no device claims it (see "
                   "docs/devices.md)");
}

StringRef nn::getTypeName(Operation *op) {
  auto tensors = llvm::concat<Value>(op->getOperands(), op->getResults());
  if (tensors.begin() == tensors.end())
    return "float32";
  return getDataType(elementTypeOf(*tensors.begin())).name;
}

/// Empty unless only the CPU can run the op.
static StringRef findCpuDuty(Operation *op) {
  if (op->hasTrait<CpuOnly>())
    return "cannot, since only the CPU branches, loops and checks";
  if (!isa<CustomOp>(op) && llvm::any_of(op->getUsers(), llvm::IsaPred<SizeOp>))
    return "cannot, since the CPU needs its result as a size";
  return {};
}

static FailureOr<Objections> askDevices(Operation *op,
                                        ArrayRef<Device> devices) {
  Objections against;
  StringRef duty = findCpuDuty(op);
  for (const Device &device : devices)
    against.push_back(duty.empty() ? findObjection(device, op, getTypeName(op))
                                   : duty.str());
  auto custom = dyn_cast<CustomOp>(op);
  against.emplace_back(custom ? "has no version of it" : "");
  if (llvm::is_contained(against, ""))
    return against;
  InFlightDiagnostic error = refuseCustomOp(op->getLoc(), custom.getName());
  for (auto [device, objection] : llvm::zip(devices, against))
    error << "; " << device.name << " " << objection;
  return error;
}

FailureOr<Offers> nn::collectOffers(Block &graph, ArrayRef<Device> devices) {
  Offers offers;
  bool isComplete = true;
  for (Operation &op : llvm::make_filter_range(graph, isPlaced)) {
    for (const Device &device : devices)
      for (const OpRule &rule : device.ops)
        if (names(rule, &op) && failed(checkKinds(device, rule, &op)))
          return failure();
    FailureOr<Objections> against = askDevices(&op, devices);
    isComplete &= succeeded(against);
    offers[&op] = against.value_or(Objections());
  }
  if (!isComplete)
    return failure();
  return offers;
}

LogicalResult nn::withdrawCpu(Offers &offers, const Machine &machine) {
  for (auto &[op, against] : offers) {
    if (isa<CheckOp>(op))
      continue;
    against.back() = "is not among the devices to use";
    if (llvm::is_contained(against, ""))
      continue;
    InFlightDiagnostic error = emitError(op->getLoc())
                               << "none of the devices to use can run "
                               << op->getName();
    for (auto [device, objection] : llvm::zip(machine.devices, against))
      error << "; " << device.name << " " << objection;
    return error;
  }
  return success();
}

static bool mayTake(const Device &device, StringRef customName) {
  return llvm::any_of(device.ops, [&](const OpRule &rule) {
    auto names = rule.attributes.find("name");
    return rule.name == CustomOp::getOperationName() &&
           (names == rule.attributes.end() ||
            llvm::is_contained(names->second,
                               json::Value(json::fixUTF8(customName))));
  });
}

void nn::reportUnclaimedOps(
    ArrayRef<std::pair<Location, std::string>> customOps,
    StringRef deviceFile) {
  if (customOps.empty())
    return;
  FailureOr<Machine> machine =
      readDeviceFile(deviceFile, customOps.front().first.getContext());
  if (failed(machine))
    return;
  for (const auto &[loc, name] : customOps)
    if (llvm::none_of(machine->devices, [&](const Device &device) {
          return mayTake(device, name);
        }))
      refuseCustomOp(loc, name);
}

static DeviceOffer makeOffer(const Device &device, Block *graph) {
  DeviceOffer offer{device.name, device.driver, device.options, {}, {}};
  for (const OpRule &rule : device.ops) {
    if (rule.name != CustomOp::getOperationName())
      continue;
    auto names = rule.attributes.find("name");
    for (const json::Value &name :
         names == rule.attributes.end() ? json::Array{"*"} : names->second)
      offer.claims.emplace_back(name.getAsString().value_or(""));
  }
  if (!graph)
    return offer;
  for (Operation &op : llvm::make_filter_range(*graph, isPlaced))
    if (!isa<CheckOp>(op) &&
        (!findCpuDuty(&op).empty() ||
         !findObjection(device, &op, getTypeName(&op)).empty()))
      offer.refusals.push_back(op.getLoc());
  return offer;
}

FailureOr<SmallVector<DeviceOffer, 0>>
nn::surveyDevices(StringRef deviceFile, MLIRContext *context, Block *graph) {
  FailureOr<Machine> machine = readDeviceFile(deviceFile, context);
  if (failed(machine))
    return failure();
  return llvm::map_to_vector<0>(machine->devices, [&](const Device &device) {
    return makeOffer(device, graph);
  });
}
