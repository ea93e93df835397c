#include "Options.h"

#include "Failure.h"
#include "nn/Runtime/Device/Faults.h"
#include "nn/Runtime/Support/Numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>

namespace nn::run {

const char *const usage = R"(usage: nn-run [ENTRY=]MODEL...|OUT.so [options]
       nn-run --calibrate [OUT.json] [--devices FILE] [--threads N] [--in-process]

Runs a library that nn-compile wrote, or compiles MODEL for this CPU and runs it.
--calibrate times the CPU and the devices that are present, and writes a device file.

  --entry ENTRY       run this entry, and not the first
  --input FILE.npy    the next input, in the model's order; random if left out
  --input NAME=FILE   the input of that name
  --output-dir DIR    write the outputs as DIR/output_N.npy
  --dump-dir DIR      write every node's results as DIR/NODE.npy, with an index
  --stop-at-nan       fail at the first node that gives a NaN or an infinity
  --compare FILE.npy  the next output's expected value; a mismatch is an error
  --atol X, --rtol X  --compare allows X, plus for floats X times the expected
                      magnitude (defaults: 1e-4 and 1e-3)
  --threads N         use at most N threads (default: one for each CPU)
  --repeat N          run N times; the outputs and report are the last run's
  --interval-ms N     start a run only every N ms, as a camera would
  --loop-timeout-ms N end the run if one loop takes longer (default 15000; 0: never)
  --fault KIND@STEP   make a device fail: KIND is prepare, launch, error, lost,
                      hang, crash or corrupt, and STEP is a step's index or `all`
  --in-process        run drivers in this process, which their crashes and hangs
                      then reach
  --isolate           run each driver in a child process, as by default
  --driver-host FILE  the program for that (default: a built-in nn-driver-host)
  --driver NAME=FILE  take the driver NAME from a shared library; with a MODEL,
                      also ask it which ops it takes
  --burst             reach isolated drivers through shared memory
  --step-timeout-ms N fail a device step that takes longer (0: never; by default
                      it follows from what an isolated step should take)
  --no-result-checks  never compare device steps with the CPU
  --check-results     compare proven steps on 1 run in 100, whatever that costs
  --cache-dir DIR     keep prepared steps and the plans' times there
  --cache-limit-mb N  and at most N MiB of them (default 1024; 0: no limit)
  --no-fallback       treat a device's failure as an error
  --fixed-plan        keep the first plan that can be prepared, however slow
  --cpu-only          run every step on the CPU
  --profile           print each kernel's time, node and speed (to standard
                      error with --json)
  --trace FILE.json   write the last run's kernels as a trace for Perfetto
  --report OUT.html   write one page with the graph, the times and the memory
  --json              print the report as one JSON object
  --help              print this text
  --version           print the version

With a MODEL, these go to nn-compile:
  --devices FILE|auto  --policy NAME  --preference NAME  --target TRIPLE  --cpu NAME
  --input-shape NAME=SHAPE  --input-value NAME=VALUE  --signature KEY
  --name SYMBOL  --explain  --explain-format NAME  --pin NODE=DEVICE
  --keep-off NODE=DEVICE  --separate-weights  --precision TYPE
  --state INPUT=OUTPUT  --drop-output NAME  --last-position NAME  --max-plans N
)";

static bool isOneOf(std::string_view text,
                    std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

static std::optional<uint32_t> parseNumber(const std::string &text) {
  uint32_t number = 0;
  const char *end = text.data() + text.size();
  auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || rest != end || number > INT32_MAX)
    return std::nullopt;
  return number;
}

static uint32_t parseCount(const std::string &flag, const std::string &text,
                           uint32_t least = 1) {
  std::optional<uint32_t> count = parseNumber(text);
  if (!count || *count < least)
    throw Failure(flag + " needs a whole number from " + std::to_string(least) +
                  " to " + std::to_string(INT32_MAX) + ", not '" + text + "'");
  return *count;
}

static double parseTolerance(const std::string &flag, const std::string &text) {
  double number = runtime::parseDecimal(text.c_str());
  if (!std::isfinite(number) || number < 0)
    throw Failure(flag + " needs a number from 0 up, not '" + text + "'");
  return number;
}

static nn_fault parseFaultKind(const std::string &kind) {
  std::string known;
  for (const runtime::FaultKind &fault : runtime::faultKinds) {
    if (kind == fault.name)
      return fault.code;
    if (!known.empty())
      known += fault.code == runtime::lastFault ? " and " : ", ";
    known += fault.name;
  }
  throw Failure("the fault '" + kind + "' is unknown (there are " + known +
                ")");
}

static Fault parseFault(const std::string &text) {
  size_t at = text.find('@');
  std::string stepText = at == std::string::npos ? "" : text.substr(at + 1);
  std::optional<uint32_t> step =
      stepText == "all" ? NN_ALL_DEVICE_STEPS : parseNumber(stepText);
  if (!step)
    throw Failure(
        "--fault needs KIND@STEP, such as error@0 or lost@all, not '" + text +
        "'");
  return {parseFaultKind(text.substr(0, at)), *step};
}

static std::pair<std::string, std::string>
parseDriver(const std::string &text) {
  size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
    throw Failure("--driver needs NAME=FILE, not '" + text + "'");
  // The loader would search its own folders for a bare name.
  return {text.substr(0, equals),
          std::filesystem::absolute(toPath(text.substr(equals + 1))).string()};
}

static void checkConflicts(const Options &options) {
  if (options.checkResults && options.noResultChecks)
    throw Failure("--check-results does not go with --no-result-checks");
  if (!options.inProcess)
    return;
  if (options.isolate || !options.driverHost.empty())
    throw Failure(std::string(options.isolate ? "--isolate" : "--driver-host") +
                  " does not go with --in-process");
  for (Fault fault : options.faults)
    if (const auto &kind = *runtime::findFault(fault.kind); kind.isFatal)
      throw Failure(std::string("the fault '") + kind.name +
                    "' is a real one, so it does not go with --in-process");
}

/// False if `flag` is not one of those that take no value.
static bool applySwitch(Options &options, const std::string &flag) {
  if (flag == "--no-fallback")
    options.noFallback = true;
  else if (flag == "--fixed-plan")
    options.fixedPlan = true;
  else if (flag == "--cpu-only")
    options.cpuOnly = true;
  else if (flag == "--isolate")
    options.isolate = true;
  else if (flag == "--in-process")
    options.inProcess = true;
  else if (flag == "--no-result-checks")
    options.noResultChecks = true;
  else if (flag == "--stop-at-nan")
    options.stopsAtNaN = true;
  else if (flag == "--burst")
    options.burst = true;
  else if (flag == "--check-results")
    options.checkResults = true;
  else if (flag == "--profile")
    options.profile = true;
  else if (flag == "--calibrate")
    options.calibrate = true;
  else if (flag == "--json")
    options.json = true;
  else if (flag == "--help" || flag == "-h")
    options.help = true;
  else if (flag == "--version")
    options.version = true;
  else if (isOneOf(flag, {"--explain", "--separate-weights"}))
    options.compilerFlags.push_back(flag);
  else
    return false;
  return true;
}

template <typename TakeValue>
static void applyValue(Options &options, const std::string &flag,
                       TakeValue takeValue) {
  if (flag == "--input")
    options.inputs.push_back(takeValue());
  else if (flag == "--entry")
    options.entry = takeValue();
  else if (flag == "--output-dir")
    options.outputFolder = takeValue();
  else if (flag == "--dump-dir")
    options.dumpFolder = takeValue();
  else if (flag == "--compare")
    options.expectedOutputs.push_back(takeValue());
  else if (flag == "--atol")
    options.absoluteTolerance = parseTolerance(flag, takeValue());
  else if (flag == "--rtol")
    options.relativeTolerance = parseTolerance(flag, takeValue());
  else if (flag == "--report")
    options.reportFile = takeValue();
  else if (flag == "--trace")
    options.traceFile = takeValue();
  else if (flag == "--threads")
    options.threads = parseCount(flag, takeValue());
  else if (flag == "--repeat")
    options.repeat = parseCount(flag, takeValue());
  else if (flag == "--interval-ms")
    options.intervalMilliseconds = parseCount(flag, takeValue(), 0);
  else if (flag == "--loop-timeout-ms")
    options.loopTimeoutMilliseconds = parseCount(flag, takeValue(), 0);
  else if (flag == "--fault")
    options.faults.push_back(parseFault(takeValue()));
  else if (isOneOf(flag, {"--devices", "--policy", "--preference", "--target",
                          "--cpu", "--precision", "--input-shape",
                          "--input-value", "--signature", "--name",
                          "--explain-format", "--pin", "--keep-off", "--state",
                          "--drop-output", "--last-position", "--max-plans"}))
    options.compilerFlags.push_back(flag + "=" + takeValue());
  else if (flag == "--step-timeout-ms")
    options.stepTimeoutMilliseconds = parseCount(flag, takeValue(), 0);
  else if (flag == "--cache-dir")
    options.cacheFolder = takeValue();
  else if (flag == "--cache-limit-mb")
    options.cacheLimitMegabytes = parseCount(flag, takeValue(), 0);
  else if (flag == "--driver-host")
    options.driverHost = takeValue();
  else if (flag == "--driver")
    options.driverLibraries.push_back(parseDriver(takeValue()));
  else
    throw Failure("unknown option '" + flag + "' (see nn-run --help)");
}

static void setModel(Options &options, const std::string &path) {
  if (options.model.empty())
    options.model = path;
  else if (path.ends_with(".npy") || isLibraryName(options.model))
    throw Failure("got two models, '" + options.model + "' and '" + path +
                  "' (each input needs its own --input)");
  else
    options.compilerFlags.push_back(path);
}

Options parseOptions(std::span<const std::string> arguments) {
  Options options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string &argument = arguments[i];
    if (!argument.starts_with('-')) {
      setModel(options, argument);
      continue;
    }
    size_t equals = argument.find('=');
    bool hasInlineValue = equals != std::string::npos;
    std::string flag = argument.substr(0, equals);
    if (applySwitch(options, flag)) {
      if (hasInlineValue)
        throw Failure(flag + " takes no value");
      continue;
    }
    applyValue(options, flag, [&] {
      std::string value;
      if (hasInlineValue)
        value = argument.substr(equals + 1);
      else if (i + 1 < arguments.size() && !arguments[i + 1].starts_with("--"))
        value = arguments[++i];
      if (value.empty())
        throw Failure(flag + " needs a value");
      return value;
    });
  }
  if (options.model.empty() && !options.help && !options.version &&
      !options.calibrate)
    throw Failure("no model was given (see nn-run --help)");
  checkConflicts(options);
  return options;
}

} // namespace nn::run
