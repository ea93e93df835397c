#include "nn/Devices/Capabilities.h"

#include "nn/Support/DataTypes.h"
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

static bool names(const Device &device, const OpRule &rule, Operation *op) {
  return rule.name == op->getName().getStringRef() ||
         (rule.name == "*" &&
          device.backend->checkOpName(op->getName().getStringRef()).empty());
}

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
static std::string checkRule(const OpRule &rule, Operation *op,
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
  std::string excess = rule.shapes.findExcess(op);
  return excess.empty() ? "" : "does not take it with " + excess;
}

LogicalResult nn::verifyRules(const Device &device, Operation *op) {
  for (const OpRule &rule : device.ops)
    if (names(device, rule, op) && failed(checkKinds(device, rule, op)))
      return failure();
  return success();
}

InFlightDiagnostic nn::refuseCustomOp(Location loc, StringRef name) {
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
static StringRef findCpuOnlyReason(Operation *op) {
  if (op->hasTrait<CpuOnly>())
    return "cannot, since only the CPU branches, loops and checks";
  if (!isa<CustomOp>(op) && llvm::any_of(op->getUsers(), llvm::IsaPred<SizeOp>))
    return "cannot, since the CPU needs its result as a size";
  return {};
}

std::string nn::findRefusal(const Device &device, Operation *op) {
  if (StringRef reason = findCpuOnlyReason(op); !reason.empty())
    return reason.str();
  StringRef type = getTypeName(op);
  std::string refusal = "does not take it";
  for (const OpRule &rule : device.ops)
    if (!refusal.empty() && names(device, rule, op))
      refusal = checkRule(rule, op, type);
  if (!refusal.empty())
    return refusal;
  if (!device.performance.contains(type.str()))
    return ("has no figure for " + type).str();
  if (StringRef reason = device.backend->checkOp(op); !reason.empty())
    return reason.str();
  return device.driverRefusals.lookup(op);
}

std::vector<std::string> nn::getClaimedCustomOps(const Device &device) {
  std::vector<std::string> claimed;
  for (const OpRule &rule : device.ops) {
    if (rule.name != CustomOp::getOperationName())
      continue;
    auto names = rule.attributes.find("name");
    for (const json::Value &name :
         names == rule.attributes.end() ? json::Array{"*"} : names->second)
      claimed.emplace_back(name.getAsString().value_or(""));
  }
  return claimed;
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
