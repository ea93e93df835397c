#include "Summary.h"

#include "nn/Runtime/Platform/Process.h"

#include <bit>
#include <iomanip>
#include <sstream>

namespace nn::run {

/// The length of the character that `text` begins with, or zero if invalid.
static size_t utf8Length(std::string_view text) {
  auto lead = uint8_t(text[0]);
  size_t length = std::countl_one(lead);
  if (length == 0)
    return 1;
  if (length == 1 || length > 4 || length > text.size())
    return 0;
  uint32_t code = lead & (0x7f >> length);
  for (char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr uint32_t smallestByLength[] = {0, 0, 0x80, 0x800, 0x10000};
  bool isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return code < smallestByLength[length] || code > 0x10ffff || isSurrogate
             ? 0
             : length;
}

std::string jsonString(std::string_view text) {
  std::ostringstream out;
  out << '"' << std::hex << std::setfill('0');
  while (!text.empty()) {
    size_t length = utf8Length(text);
    if (length == 0)
      out << "\\ufffd";
    else if (text[0] == '"' || text[0] == '\\')
      out << '\\' << text[0];
    else if (uint8_t(text[0]) < ' ')
      out << "\\u" << std::setw(4) << int(text[0]);
    else
      out << text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  out << '"';
  return out.str();
}

static const char *fallbackName(nn_fallback fallback) {
  return fallback == NN_FALLBACK_NONE   ? "none"
         : fallback == NN_FALLBACK_STEP ? "step"
                                        : "model";
}

/// Enough digits to give back a float32.
constexpr int kScaleDigits = 9;

static std::string jsonPorts(const std::vector<Port> &ports) {
  std::ostringstream out;
  out << std::setprecision(kScaleDigits) << '[';
  for (const Port &port : ports) {
    out << (&port == ports.data() ? "" : ", ") << R"({"name": )"
        << jsonString(port.name) << R"(, "signature_name": )"
        << jsonString(port.signatureName);
    if (port.scale != 0)
      out << R"(, "scale": )" << port.scale << R"(, "zero_point": )"
          << port.zeroPoint;
    out << '}';
  }
  return out.str() + ']';
}

static std::string textPorts(const char *label,
                             const std::vector<Port> &ports) {
  std::ostringstream out;
  out << std::setprecision(kScaleDigits);
  for (size_t i = 0; i < ports.size(); ++i) {
    const Port &port = ports[i];
    out << std::left << std::setw(10) << label + std::to_string(i) + ": "
        << jsonString(port.name) << ' ' << port.type;
    if (port.scale != 0)
      out << ", scale " << port.scale << ", zero point " << port.zeroPoint;
    if (!port.signatureName.empty())
      out << ", signature name " << jsonString(port.signatureName);
    out << '\n';
  }
  return out.str();
}

static std::string jsonDevices(const Result &result) {
  std::ostringstream out;
  const char *separator = "";
  for (const auto &[name, health] : result.healthByDevice) {
    out << std::boolalpha << separator << R"({"name": )" << jsonString(name)
        << R"(, "quarantined": )" << bool(health.is_quarantined)
        << R"(, "good_runs": )" << health.good_runs << R"(, "failed_runs": )"
        << health.failed_runs << R"(, "skipped_runs": )" << health.skipped_runs
        << R"(, "restarts": )" << health.restarts << R"(, "checks": )"
        << health.checks << R"(, "mismatches": )" << health.mismatches << '}';
    separator = ", ";
  }
  return '[' + out.str() + ']';
}

constexpr const char *kTransportNames[] = {"direct", "socket", "burst"};
constexpr const char *kCacheUseNames[] = {"unused", "hit", "stored",
                                          "not stored"};

std::string jsonSummary(const Result &result) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(6)
      << R"({"status": "ok", "fallback": )"
      << jsonString(fallbackName(result.fallback)) << R"(, "plan": )"
      << result.plan << R"(, "cause": )" << jsonString(result.cause)
      << R"(, "latency_ms": {"min": )" << result.minMilliseconds
      << R"(, "median": )" << result.medianMilliseconds << R"(, "p99": )"
      << result.p99Milliseconds << R"(, "first": )" << result.firstMilliseconds
      << R"(}, "cpu_ms": )" << result.cpuMilliseconds << R"(, "peak_mb": )"
      << double(runtime::peakResidentBytes()) / (1 << 20) << R"(, "variant": )"
      << jsonString(result.variant) << R"(, "threads": )" << result.threads
      << R"(, "inputs": )" << jsonPorts(result.inputPorts) << R"(, "outputs": )"
      << jsonPorts(result.outputPorts) << R"(, "devices": )"
      << jsonDevices(result) << R"(, "steps": [)";
  for (size_t i = 0; i < result.steps.size(); ++i) {
    const StepResult &step = result.steps[i];
    out << (i ? ", " : "") << R"({"index": )" << i << R"(, "device": )"
        << jsonString(step.device) << R"(, "ran_on": )"
        << jsonString(step.ranOn) << R"(, "cause": )" << jsonString(step.cause)
        << R"(, "transport": )" << jsonString(kTransportNames[step.transport])
        << R"(, "checked": )" << std::boolalpha << step.isChecked
        << R"(, "cache": )" << jsonString(kCacheUseNames[step.cacheUse])
        << R"(, "ops": [)";
    for (size_t op = 0; op < step.ops.size(); ++op)
      out << (op ? ", " : "") << jsonString(step.ops[op]);
    out << "]}";
  }
  out << "]}\n";
  return out.str();
}

std::string jsonError(std::string_view message) {
  return R"({"status": "error", "message": )" + jsonString(message) + "}\n";
}

std::string textSummary(const Result &result) {
  std::ostringstream out;
  out << textPorts("input ", result.inputPorts)
      << textPorts("output ", result.outputPorts);
  size_t onCpu = 0, onDevices = 0;
  for (const StepResult &step : result.steps)
    if (step.ranOn != "none")
      ++(step.ranOn == "cpu" ? onCpu : onDevices);
  out << "steps:    " << onCpu << " on the CPU, " << onDevices
      << " on devices\n";
  if (result.plan > 0)
    out << "plan:     " << result.plan
        << (result.cause.empty() ? "" : ", without ") << result.cause << '\n';
  out << "fallback: " << fallbackName(result.fallback) << '\n';
  for (size_t i = 0; i < result.steps.size(); ++i) {
    const StepResult &step = result.steps[i];
    if (result.fallback != NN_FALLBACK_NONE && !step.cause.empty() &&
        step.cause != result.cause)
      out << "  step " << i << " (" << step.device << ") ran on " << step.ranOn
          << ": " << step.cause << '\n';
  }
  out << std::fixed << std::setprecision(3)
      << "latency:  " << result.minMilliseconds << " ms min, "
      << result.medianMilliseconds << " ms median (" << result.variant << ", "
      << result.threads << (result.threads == 1 ? " thread)\n" : " threads)\n");
  return out.str();
}

} // namespace nn::run
