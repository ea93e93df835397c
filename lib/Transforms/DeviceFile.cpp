#include "DeviceFile.h"

#include "nn/Dialect/IR/Schedule.h"
#include "nn/Support/DataTypes.h"
#include "nn/Support/Drivers.h"
#include "nn/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace nn;
namespace json = llvm::json;

constexpr int64_t kFormatVersion = 1;
/// The JSON parser recurses, and this bounds its depth.
constexpr size_t kMaxContainers = 10000;

namespace {
/// A value in the file that knows its place, for messages. It is absent if its
/// key is, or if its parent was in error.
class Node {
public:
  struct File {
    Location loc;
    bool hasErrors = false;
  };

  Node(File &file, const json::Value *value, std::string path)
      : file(&file), value(value), path(std::move(path)) {}

  explicit operator bool() const { return value; }
  const json::Value *operator->() const { return value; }
  const json::Value &operator*() const { return *value; }

  InFlightDiagnostic error() const {
    file->hasErrors = true;
    return emitError(file->loc) << path << (path.empty() ? "" : ": ");
  }

  Location getLoc() const { return file->loc; }

  Node operator[](StringRef key) const {
    const json::Object *object = value ? value->getAsObject() : nullptr;
    return {*file, object ? object->get(key) : nullptr,
            (path + (path.empty() ? "" : ".") + key).str()};
  }

  std::map<std::string, Node> members() const {
    std::map<std::string, Node> members;
    if (expect(json::Value::Object, "an object"))
      for (const auto &member : *value->getAsObject())
        members.emplace(member.first.str(), (*this)[member.first]);
    return members;
  }

  std::vector<Node> elements() const {
    std::vector<Node> elements;
    if (expect(json::Value::Array, "a list"))
      for (const json::Value &element : *value->getAsArray())
        elements.emplace_back(*file, &element,
                              path + "[" + std::to_string(elements.size()) +
                                  "]");
    return elements;
  }

  /// An empty list of choices could mean all or none.
  std::vector<Node> choices() const {
    if (value && value->getAsArray() && value->getAsArray()->empty())
      error() << "must not be empty; leave the key out to allow any";
    return elements();
  }

  void checkKeys(ArrayRef<StringRef> required,
                 ArrayRef<StringRef> optional = {}) const {
    auto known =
        llvm::to_vector(llvm::concat<const StringRef>(required, optional));
    for (const auto &[key, member] : members())
      if (!llvm::is_contained(known, key))
        member.error() << "unknown key (the keys are "
                       << llvm::join(known, ", ") << ")";
    for (StringRef key : required)
      if (value && value->getAsObject() && !(*this)[key])
        error() << "the key \"" << key << "\" is missing";
  }

  std::string text() const {
    if (!expect(json::Value::String, "a string"))
      return {};
    StringRef text = *value->getAsString();
    if (text.empty() || text.contains('\0'))
      error() << "must not be empty, or hold a zero byte";
    return text.str();
  }

  double positive() const {
    if (!expect(json::Value::Number, "a number"))
      return 1;
    if (*value->getAsNumber() <= 0)
      error() << "must be above 0, not " << spelling();
    return *value->getAsNumber();
  }

  std::string notNegative() const {
    if (expect(json::Value::Number, "a number") && *value->getAsNumber() < 0)
      error() << "must not be negative, as " << spelling() << " is";
    return spelling();
  }

  /// Leaves `number` as it is if the key is absent.
  void readNotNegative(double &number) const {
    if (!value)
      return;
    notNegative();
    number = value->getAsNumber().value_or(number);
  }

  std::string spelling() const { return llvm::formatv("{0}", *value); }

private:
  bool expect(json::Value::Kind kind, StringRef description) const {
    if (value && value->kind() != kind)
      error() << "expected " << description << ", not "
              << StringRef(spelling()).take_front(60).str();
    return value && value->kind() == kind;
  }

  File *file;
  const json::Value *value;
  std::string path;
};
} // namespace

static std::string checkTypeName(const Node &node, std::string name) {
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

/// The compiler has code only for its own drivers, and they know no custom op.
static void checkDriver(const Node &node, const Device &device,
                        bool takesGraphs) {
  if (llvm::is_contained(kBuiltInDrivers, device.driver)) {
    if (takesGraphs || llvm::any_of(device.ops, isCustom))
      node.error() << "\"" << device.driver << "\" cannot run "
                   << (takesGraphs ? "portable graphs" : "nn.custom ops")
                   << "; name a driver that your program supplies";
  } else if (!takesGraphs && !device.driver.empty() &&
             (device.ops.empty() || !llvm::all_of(device.ops, isCustom))) {
    node.error() << "unknown driver \"" << device.driver
                 << "\" (the drivers are "
                 << llvm::join(ArrayRef(kBuiltInDrivers), ", ")
                 << ", and your program's own for a device that has "
                    "\"payload\": \"graph\" or takes only nn.custom ops)";
  }
}

/// For a device that takes portable graphs, "*" is every op that they can hold.
static void addPortableRules(const Node &node, const OpRule &rule,
                             Device &device) {
  if (rule.name == "*") {
    for (StringRef name : kPortableOps)
      device.ops.push_back({name.str(), rule.types, {}});
    return;
  }
  if (isCustom(rule))
    node.error() << "a portable graph cannot hold nn.custom; give custom ops a "
                    "device of their own, which may have the same driver";
  else if (!rule.name.empty() && !llvm::is_contained(kPortableOps, rule.name))
    node.error() << "a portable graph cannot hold " << rule.name
                 << " (nn/Runtime/graph.h lists its ops)";
  device.ops.push_back(rule);
}

static OpRule readRule(const Node &node, MLIRContext *context) {
  bool isBare = node->getAsString().has_value();
  if (!isBare)
    node.checkKeys({"name"}, {"types", "attributes"});
  OpRule rule;
  rule.name = (isBare ? node : node["name"]).text();
  auto op = RegisteredOperationName::lookup(rule.name, context);
  if (!rule.name.empty() && rule.name != "*" && !isCustom(rule) &&
      !(op && op->hasInterface<GraphOp>()))
    node.error() << "unknown op \"" << rule.name
                 << "\" (ops have names such as \"nn.conv2d\")";

  for (const Node &type : node["types"].choices())
    rule.types.push_back(checkTypeName(type, type.text()));
  for (const auto &[name, values] : node["attributes"].members()) {
    if (rule.name == "*")
      values.error() << "only a rule that names an op can have attributes";
    if (op && !llvm::is_contained(op->getAttributeNames(), name))
      values.error() << rule.name << " has no such attribute";
    json::Array &allowed = rule.attributes[name];
    for (const Node &value : values.choices())
      allowed.push_back(*value);
  }
  return rule;
}

static Performance readPerformance(const Node &node, MLIRContext *context) {
  node.checkKeys({"time", "power"}, {"ops"});
  Performance figures{node["time"].positive(), node["power"].positive()};
  for (const auto &[name, time] : node["ops"].members()) {
    if (!RegisteredOperationName::lookup(name, context))
      time.error() << "unknown op (ops have names such as \"nn.conv2d\")";
    figures.opTimes[name] = time.positive();
  }
  return figures;
}

static void readCosts(const Node &node, Device &device) {
  DeviceCosts &costs = device.costs;
  // The delays that sim is told to act out are its costs, unless they are
  // given.
  auto readDelay = [&](const char *key, double &cost) {
    if (auto option = device.options.find(key);
        device.driver == kSimDriver && option != device.options.end())
      cost = std::max(0.0, std::strtod(option->second.c_str(), nullptr));
    node[key].readNotNegative(cost);
  };
  node.checkKeys({}, {"launch_us", "op_us", "transfer_us_per_mb", "memory_mb"});
  readDelay("launch_us", costs.launchMicroseconds);
  readDelay("transfer_us_per_mb", costs.transferMicrosecondsPerMegabyte);
  node["op_us"].readNotNegative(costs.opMicroseconds);
  node["memory_mb"].readNotNegative(costs.memoryMegabytes);
}

static CpuSpeed readCpu(const Node &node) {
  node.checkKeys({}, {"gops", "gb_per_s"});
  CpuSpeed cpu;
  for (const auto &[type, gops] : node["gops"].members())
    cpu.gops[checkTypeName(gops, type)] = gops.positive();
  if (node["gb_per_s"])
    cpu.gigabytesPerSecond = node["gb_per_s"].positive();
  return cpu;
}

static Device readDevice(const Node &node, MLIRContext *context) {
  node.checkKeys({"name", "driver", "performance", "ops"},
                 {"costs", "options", "tolerance", "payload"});
  Device device;
  device.loc = node.getLoc();
  device.name = node["name"].text();
  device.driver = node["driver"].text();
  for (const auto &[type, figures] : node["performance"].members())
    device.performance[checkTypeName(figures, type)] =
        readPerformance(figures, context);
  std::string payload = node["payload"].text();
  bool takesGraphs = !payload.empty();
  if (takesGraphs && payload != kGraphPayload)
    node["payload"].error()
        << "must be \"graph\" or left out, not \"" << payload << "\"";
  for (const Node &rule : node["ops"].elements()) {
    if (takesGraphs)
      addPortableRules(rule, readRule(rule, context), device);
    else
      device.ops.push_back(readRule(rule, context));
  }
  checkDriver(node["driver"], device, takesGraphs);
  for (const auto &[key, value] : node["options"].members()) {
    if (key.empty() || StringRef(key).contains('\0'))
      node["options"].error() << "a key must not be empty, or hold a zero byte";
    if (value->getAsString())
      device.options[key] = value.text();
    else if (value->getAsNumber() || value->getAsBoolean())
      device.options[key] = value.spelling();
    else
      value.error() << "expected a string, a number, true or false";
  }
  if (takesGraphs)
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

/// The parser keeps the last of two equal keys without a word. `text` is valid.
static LogicalResult checkKeysAreUnique(StringRef text, Location file) {
  SmallVector<llvm::StringSet<>> openObjects;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{')
      openObjects.emplace_back();
    if (text[i] == '}')
      openObjects.pop_back();
    if (text[i] != '"')
      continue;
    size_t start = i;
    while (text[++i] != '"')
      i += text[i] == '\\';
    StringRef literal = text.slice(start, i + 1);
    if (text.substr(i + 1).ltrim().starts_with(':') &&
        !openObjects.back()
             .insert(*cantFail(json::parse(literal)).getAsString())
             .second)
      return emitError(file)
             << "line " << text.take_front(start).count('\n') + 1
             << ": the key " << literal << " appears twice in one object";
  }
  return success();
}

StringRef Machine::getName(size_t device) const {
  return device < devices.size() ? StringRef(devices[device].name)
                                 : StringRef(kCpuDevice);
}

FailureOr<Machine> nn::readDeviceFile(StringRef path, MLIRContext *context) {
  if (path.empty())
    return Machine();
  Node::File file{FileLineColLoc::get(context, path, 0, 0)};
  noteInput(context, path);
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return emitError(file.loc)
           << "cannot read the device file: " << buffer.getError().message();
  StringRef text = (*buffer)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  if (text.count('[') + text.count('{') > kMaxContainers)
    return emitError(file.loc) << "the device file has more than "
                               << kMaxContainers << " lists and objects";
  llvm::Expected<json::Value> parsed = json::parse(text);
  if (!parsed)
    return emitError(file.loc) << "the device file is not JSON in UTF-8: "
                               << toString(parsed.takeError());

  if (failed(checkKeysAreUnique(text, file.loc)))
    return failure();

  Node root(file, &*parsed, "");
  if (Node version = root["version"];
      version && version->getAsInteger() != kFormatVersion)
    return version.error() << "this release reads version " << kFormatVersion
                           << ", not " << version.spelling();
  root.checkKeys({"devices"}, {"version", "cpu"});
  std::vector<Device> devices;
  llvm::StringSet<> names{kCpuDevice};
  for (const Node &node : root["devices"].elements()) {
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
