#include "nn/Devices/DeviceFile.h"

#include "Json.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Support/DataTypes.h"
#include "nn/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace nn;
namespace json = llvm::json;

constexpr int64_t kFormatVersion = 1;
static std::string checkTypeName(const JsonNode &node, std::string name) {
  auto names = llvm::map_to_vector(getAllDataTypes(), [](const DataType &type) {
    return StringRef(type.name);
  });
  if (!name.empty() && !llvm::is_contained(names, name))
    node.error() << "unknown type \"" << name << "\" (the types are "
                 << llvm::join(names, ", ") << ")";
  return name;
}

static bool isCustom(const OpRule &rule) {
  return rule.name == CustomOp::getOperationName();
}

static std::string listBackends(const BackendRegistry &registry,
                                StringRef (DeviceBackend::*getName)() const,
                                StringRef separator = ", ") {
  SmallVector<StringRef> names;
  for (const DeviceBackend &backend : registry.getAll())
    if (StringRef name = (backend.*getName)(); !name.empty())
      names.push_back(name);
  return llvm::join(names, separator);
}

static void checkBackend(const JsonNode &node, ArrayRef<JsonNode> rules,
                         const Device &device, StringRef payload,
                         const BackendRegistry &registry) {
  if (!payload.empty() && !registry.lookup("", payload)) {
    node["payload"].error()
        << "must be \""
        << listBackends(registry, &DeviceBackend::getPayloadFormat, "\", \"")
        << "\" or left out, not \"" << payload.str() << "\"";
    return;
  }
  if (!device.backend)
    return;
  if (device.backend->isBuiltIn()) {
    if (!payload.empty() || llvm::any_of(device.ops, isCustom))
      node["driver"].error()
          << "\"" << device.driver << "\" cannot run "
          << (payload.empty() ? "nn.custom ops" : "portable graphs")
          << "; name a driver that your program supplies";
  } else if (!payload.empty()) {
    for (auto [entry, rule] : llvm::zip(rules, device.ops))
      if (std::string error = device.backend->checkOpName(rule.name);
          !error.empty() && !rule.name.empty() && rule.name != "*")
        entry.error() << error;
  } else if (!device.driver.empty() &&
             (device.ops.empty() || !llvm::all_of(device.ops, isCustom))) {
    node["driver"].error()
        << "unknown driver \"" << device.driver << "\" (the drivers are "
        << listBackends(registry, &DeviceBackend::getDriver)
        << ", and your program's own for a device that has "
           "\"payload\": \"graph\" or takes only nn.custom ops)";
  }
}

static OpRule readRule(const JsonNode &node, MLIRContext *context) {
  bool isBare = node->getAsString().has_value();
  if (!isBare)
    node.checkKeys({"name"}, {"types", "attributes", "shapes"});
  OpRule rule;
  rule.name = (isBare ? node : node["name"]).text();
  auto op = RegisteredOperationName::lookup(rule.name, context);
  if (!rule.name.empty() && rule.name != "*" && !isCustom(rule) &&
      !(op && op->hasInterface<GraphOp>()))
    node.error() << "unknown op \"" << rule.name
                 << "\" (ops have names such as \"nn.conv2d\")";

  for (const JsonNode &type : node["types"].choices())
    rule.types.push_back(checkTypeName(type, type.text()));
  for (const auto &[name, values] : node["attributes"].members()) {
    if (rule.name == "*")
      values.error() << "only a rule that names an op can have attributes";
    if (op && !llvm::is_contained(op->getAttributeNames(), name))
      values.error() << rule.name << " has no such attribute";
    json::Array &allowed = rule.attributes[name];
    for (const JsonNode &value : values.choices())
      allowed.push_back(*value);
  }
  rule.shapes = ShapeBounds::read(node["shapes"], rule.name);
  return rule;
}

static Performance readPerformance(const JsonNode &node, MLIRContext *context) {
  node.checkKeys({"time", "power"}, {"ops"});
  Performance figures{node["time"].positive(), node["power"].positive()};
  for (const auto &[name, time] : node["ops"].members()) {
    if (!RegisteredOperationName::lookup(name, context))
      time.error() << "unknown op (ops have names such as \"nn.conv2d\")";
    figures.opTimes[name] = time.positive();
  }
  return figures;
}

static void readCosts(const JsonNode &node, Device &device) {
  DeviceCosts &costs = device.costs;
  if (device.backend)
    device.backend->estimateCosts(device.options, costs);
  node.checkKeys({}, {"launch_us", "op_us", "transfer_us_per_mb", "memory_mb"});
  node["launch_us"].readNotNegative(costs.launchMicroseconds);
  node["transfer_us_per_mb"].readNotNegative(
      costs.transferMicrosecondsPerMegabyte);
  node["op_us"].readNotNegative(costs.opMicroseconds);
  node["memory_mb"].readNotNegative(costs.memoryMegabytes);
}

static CpuSpeed readCpu(const JsonNode &node) {
  node.checkKeys({}, {"gops", "gb_per_s"});
  CpuSpeed cpu;
  for (const auto &[type, gops] : node["gops"].members())
    cpu.gops[checkTypeName(gops, type)] = gops.positive();
  if (node["gb_per_s"])
    cpu.gigabytesPerSecond = node["gb_per_s"].positive();
  return cpu;
}

static Device readDevice(const JsonNode &node, MLIRContext *context) {
  node.checkKeys({"name", "driver", "performance", "ops"},
                 {"costs", "options", "tolerance", "payload"});
  Device device;
  device.loc = node.getLoc();
  if (const json::Object *object = node->getAsObject())
    device.source = *object;
  device.name = node["name"].text();
  device.driver = node["driver"].text();
  for (const auto &[type, figures] : node["performance"].members())
    device.performance[checkTypeName(figures, type)] =
        readPerformance(figures, context);
  std::string payload = node["payload"].text();
  std::vector<JsonNode> rules = node["ops"].elements();
  for (const JsonNode &rule : rules)
    device.ops.push_back(readRule(rule, context));
  const BackendRegistry &registry = BackendRegistry::get(context);
  device.backend = registry.lookup(device.driver, payload);
  checkBackend(node, rules, device, payload, registry);

  for (const auto &[key, value] : node["options"].members()) {
    if (key.empty() || StringRef(key).contains('\0'))
      node["options"].error() << "a key must not be empty, or hold a zero byte";
    if (key == kPayloadOption)
      value.error() << "this key is the compiler's own; use \"payload\"";
    if (value->getAsString())
      device.options[key] = value.text();
    else if (value->getAsNumber() || value->getAsBoolean())
      device.options[key] = value.spelling();
    else
      value.error() << "expected a string, a number, true or false";
  }
  if (!payload.empty())
    device.options[kPayloadOption.str()] = payload;
  // The runtime takes these out of the options before the driver sees them.
  for (const auto &[type, bounds] : node["tolerance"].members()) {
    bounds.checkKeys({}, {"absolute", "relative"});
    std::string stem = "nn.tolerance." + checkTypeName(bounds, type) + ".";
    for (const char *kind : {"absolute", "relative"})
      if (bounds[kind])
        device.options[stem + kind] = bounds[kind].notNegative();
  }
  readCosts(node["costs"], device);
  return device;
}

StringRef Machine::getName(size_t device) const {
  return device < devices.size() ? StringRef(devices[device].name)
                                 : StringRef(kCpuDevice);
}

FailureOr<Machine> nn::readDeviceFile(StringRef path, MLIRContext *context) {
  if (path.empty())
    return Machine();
  if (path == "auto")
    return describeUsualMachine(context);
  JsonNode::File file{FileLineColLoc::get(context, path, 0, 0)};
  noteInput(context, path);
  FailureOr<json::Value> parsed = parseJsonFile(path, file.loc);
  if (failed(parsed))
    return failure();

  JsonNode root(file, &*parsed, "");
  if (JsonNode version = root["version"];
      version && version->getAsInteger() != kFormatVersion)
    return version.error() << "this release reads version " << kFormatVersion
                           << ", not " << version.spelling();
  root.checkKeys({"devices"}, {"version", "cpu"});
  std::vector<Device> devices;
  llvm::StringSet<> names{kCpuDevice};
  for (const JsonNode &node : root["devices"].elements()) {
    devices.push_back(readDevice(node, context));
    const std::string &name = devices.back().name;
    if (!name.empty() && !names.insert(name).second)
      node["name"].error() << "the name \"" << name << "\" is taken";
  }
  CpuSpeed cpu = readCpu(root["cpu"]);
  if (file.hasErrors)
    return failure();
  return Machine{std::move(devices), std::move(cpu)};
}
