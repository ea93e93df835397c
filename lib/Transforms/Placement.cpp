#include "Partitioning.h"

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
#include "nn/Dialect/Attributes.cpp.inc"
          >([](auto value) { return stringifyEnum(value.getValue()); })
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
  return rule.name == "*" || rule.name == op->getName().getStringRef();
}

/// A value of the wrong kind would never match, and nobody would notice. Only
/// an op can show which kind is right.
static LogicalResult checkKinds(const Device &device, const OpRule &rule,
                                Operation *op) {
  for (const auto &[name, allowed] : rule.attributes) {
    json::Value value = toJSON(op->getAttr(name));
    for (const json::Value &candidate : allowed)
      if (op->getAttr(name) && candidate.kind() != value.kind())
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

/// Empty if the device can run the op.
static std::string findObjection(const Device &device, Operation *op,
                                 StringRef type) {
  std::string objection = "does not take it";
  for (const OpRule &rule : device.ops)
    if (!objection.empty() && names(rule, op))
      objection = findObjection(rule, op, type);
  if (objection.empty() && !device.performance.contains(type.str()))
    return ("has no figure for " + type).str();
  return objection;
}

static Place place(Operation *op, ArrayRef<Device> devices,
                   Preference preference) {
  Value first = op->getNumOperands() ? op->getOperand(0) : op->getResult(0);
  StringRef type = getDataType(elementTypeOf(first)).name;
  bool savesPower = preference == Preference::LowPower;
  // Starting from the CPU gives it the ties, and earlier devices theirs.
  size_t best = devices.size();
  double bestScore = 1;
  SmallVector<std::string> reasons;
  for (auto [index, device] : llvm::enumerate(devices)) {
    std::string verdict = findObjection(device, op, type);
    if (verdict.empty()) {
      const Performance &figures = device.performance.at(type.str());
      double score = savesPower ? figures.power : figures.time;
      if (score < bestScore)
        std::tie(best, bestScore) = std::pair(index, score);
      verdict = llvm::formatv("needs {0} of the CPU's {1}", score,
                              savesPower ? "power" : "time");
    }
    reasons.push_back(device.name + " " + verdict);
  }
  return {best,
          devices.empty() ? "no other device" : llvm::join(reasons, "; ")};
}

FailureOr<Placement> nn::placeEachOp(Block &graph, ArrayRef<Device> devices,
                                     Preference preference) {
  Placement placement;
  for (GraphOp op : graph.getOps<GraphOp>()) {
    for (const Device &device : devices)
      for (const OpRule &rule : device.ops)
        if (names(rule, op) && failed(checkKinds(device, rule, op)))
          return failure();
    placement[op] = place(op, devices, preference);
  }
  return placement;
}
