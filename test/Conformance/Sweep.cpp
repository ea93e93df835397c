#include "Sweep.h"

#include "Array.h"
#include "Failure.h"
#include "ModelFile.h"
#include "Runtime/Device/Tolerances.h"
#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/Process.h"

#include <fstream>
#include <gtest/gtest.h>
#include <random>
#include <sstream>

using nn::run::Array;
using nn::run::check;
using nn::run::Failure;
using nn::run::query;
using nn::runtime::Elements;

namespace nn::conformance {
namespace {

/// Every other run keeps floats nearer to 0, where small errors show.
run::Array drawInput(const CaseInput &input, uint32_t dtype, size_t run,
                     std::mt19937 &random) {
  run::Array array{dtype, input.shapes[run], {}};
  size_t bytes = nn_dtype_bytes(dtype);
  for (int64_t size : array.shape)
    bytes *= size;
  array.data.resize(bytes);
  Elements elements(dtype, array.data.data(), bytes);
  double centre = std::clamp(0.0, input.low, input.high);
  std::uniform_real_distribution<double> real(input.low, input.high);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (runtime::findDataType(dtype).isFloat()) {
      elements.store(array.data.data(), i,
                     std::lerp(centre, real(random), run % 2 ? 0.25 : 1));
    } else {
      int64_t value =
          std::uniform_int_distribution<int64_t>(input.low, input.high)(random);
      std::memcpy(&array.data[i * nn_dtype_bytes(dtype)], &value,
                  nn_dtype_bytes(dtype));
    }
  }
  return array;
}

/// Runs the cases of a library, on the CPU or on the device.
class CaseRunner {
public:
  CaseRunner(const nn_model *model, const run::Options &options, nn_mode mode) {
    nn_compilation *compilation = nullptr;
    check(nn_compilation_create(model, &compilation));
    std::shared_ptr<void> owner(compilation, nn_compilation_free);
    for (const auto &[name, path] : options.driverLibraries)
      check(nn_compilation_set_driver_library(compilation, name.c_str(),
                                              path.c_str()));
    check(nn_compilation_set_mode(compilation, mode));
    check(nn_compilation_disable_result_checks(compilation));
    check(nn_compilation_set_quarantine(compilation, 0, 1, 1));
    check(nn_compilation_set_step_timeout(compilation,
                                          NN_DEFAULT_ISOLATED_STEP_TIMEOUT_NS));
    check(nn_compilation_finish(compilation));
    check(nn_execution_create(compilation, &execution));
  }
  ~CaseRunner() { nn_execution_free(execution); }
  CaseRunner(const CaseRunner &) = delete;
  CaseRunner &operator=(const CaseRunner &) = delete;

  /// `output` keeps its size if that is right.
  nn_status run(const nn_model *entry, std::span<const run::Array> inputs,
                std::vector<char> &output) {
    check(nn_execution_set_entry(
        execution, query<nn_model_info>(nn_model_describe, entry).entry));
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      const auto &[dtype, shape, data] = inputs[i];
      NN_TRY(nn_execution_set_input_shape(execution, i, shape.data(),
                                          shape.size()));
      check(nn_execution_set_input(execution, i, data.data(), data.size()));
    }
    auto runOnce = [&] {
      check(
          nn_execution_set_output(execution, 0, output.data(), output.size()));
      return nn_execution_run(execution);
    };
    nn_status status = runOnce();
    if (status != NN_OUTPUT_TOO_SMALL)
      return status;
    output.resize(
        query<nn_tensor_info>(nn_execution_describe_output, execution, 0)
            .bytes);
    return runOnce();
  }

  nn_step_report getReport() const {
    return query<nn_step_report>(nn_execution_report_step, execution, 0);
  }

private:
  nn_execution *execution = nullptr;
};

run::Library compileCases(std::span<const Case> cases,
                          const std::string &device, run::Options options) {
  // The driver has been asked already.
  options.driverLibraries.clear();
  options.model = cases.front().file;
  for (const Case &other : cases.subspan(1))
    options.compilerFlags.push_back(other.file);
  options.compilerFlags.push_back("--use-device=" + device);
  return run::openModel(options);
}

struct Finding {
  std::string text;
  /// The driver's host has ended, perhaps because of another case.
  bool isLoss = false;
};

Finding describeMismatch(size_t index, runtime::Number got,
                         runtime::Number wanted,
                         const runtime::ErrorBound &allowed) {
  std::ostringstream text;
  text << "element " << index << " is " << std::setprecision(8) << got
       << " on the device and " << wanted << " on the CPU (the tolerance is "
       << std::setprecision(3) << allowed.at(wanted) << ")";
  return {text.str()};
}

/// Some cases, compiled as the entries of one library.
class Batch {
public:
  Batch(std::span<const Case> cases, const std::string &device,
        const run::Options &options)
      : cases(cases), device(device),
        library(compileCases(cases, device, options)),
        model(nn_library_model(library.get())),
        onCpu(model, options, NN_MODE_CPU_ONLY),
        onDevice(model, options, NN_MODE_FALLBACK) {
    runtime::ModelTables tables;
    check(tables.load(model));
    check(tolerances.readOverrides(tables.devices.front()));
  }

  std::optional<Finding> tryCase(uint32_t index) {
    const nn_model *entry = nullptr;
    check(nn_model_get_entry(model, index, &entry));
    std::mt19937 random(std::hash<std::string>()(cases[index].description));
    for (size_t run = 0; run < kRunsOfACase; ++run) {
      std::vector<run::Array> inputs;
      std::string shapes;
      for (const CaseInput &input : cases[index].inputs) {
        auto port = query<nn_tensor_info>(nn_model_describe_input, entry,
                                          inputs.size());
        inputs.push_back(drawInput(input, port.dtype, run, random));
        if (port.bytes == NN_DYNAMIC)
          shapes += (shapes.empty() ? " on " : " and ") +
                    run::typeText(port.dtype, inputs.back().shape);
      }
      if (std::optional<Finding> finding =
              tryRun(entry, inputs, run > 0 && !shapes.empty()))
        return Finding{cases[index].description + shapes + ": " + finding->text,
                       finding->isLoss};
    }
    return std::nullopt;
  }

private:
  std::optional<Finding> tryRun(const nn_model *entry,
                                std::span<const run::Array> inputs,
                                bool mayNotFit) {
    auto port = query<nn_tensor_info>(nn_model_describe_output, entry, 0);
    std::vector<char> expected(std::max<int64_t>(port.bytes, 0));
    nn_status status = onCpu.run(entry, inputs, expected);
    if (status == NN_INVALID_ARGUMENT && mayNotFit)
      return std::nullopt;
    if (status != NN_OK)
      throw Failure(std::string("the CPU cannot run a case: ") +
                    nn_last_error());

    std::vector<char> actual(expected.size());
    if (onDevice.run(entry, inputs, actual) != NN_OK)
      return Finding{nn_last_error()};
    if (nn_step_report step = onDevice.getReport(); step.ran_on != device)
      return Finding{step.cause, step.status == NN_DEVICE_LOST ||
                                     step.status == NN_DEADLINE_MISSED};

    Elements got(port.dtype, actual.data(), actual.size()),
        wanted(port.dtype, expected.data(), expected.size());
    // Plain integers have nothing to round.
    runtime::ErrorBound allowed;
    if (port.scale != 0 || runtime::findDataType(port.dtype).isFloat())
      allowed = tolerances.errorBound(port.dtype, wanted);
    for (size_t i = 0; i < got.size(); ++i)
      if (!allowed.admits(got[i], wanted[i]))
        return describeMismatch(i, got[i], wanted[i], allowed);
    return std::nullopt;
  }

  std::span<const Case> cases;
  const std::string &device;
  run::Library library;
  const nn_model *model;
  CaseRunner onCpu, onDevice;
  runtime::Tolerances tolerances;
};

class SweepTest : public testing::Test {
public:
  SweepTest(const Sweep &sweep, const run::Options &options)
      : sweep(sweep), options(options) {}

  void TestBody() override {
    if (sweep.cases.empty())
      GTEST_SKIP() << sweep.whyEmpty;
    constexpr size_t mostShown = 3;
    std::vector<std::string> findings = findMistakes(mostShown);
    for (const std::string &finding : findings)
      ADD_FAILURE_AT(nullptr, -1) << finding;
    if (findings.empty())
      std::printf("%zu cases\n", sweep.cases.size());
  }

private:
  std::vector<std::string> findMistakes(size_t most) const {
    std::vector<std::string> findings;
    std::optional<Finding> loss;
    Batch all(sweep.cases, sweep.device, options);
    for (size_t i = 0; i < sweep.cases.size() && findings.size() < most; ++i) {
      std::optional<Finding> finding = loss ? loss : all.tryCase(i);
      // All cases are prepared together, so only one that is alone is to blame.
      if (finding && finding->isLoss) {
        loss = finding;
        finding = Batch({&sweep.cases[i], 1}, sweep.device, options).tryCase(0);
      }
      if (finding)
        findings.push_back(finding->text);
    }
    if (loss && findings.empty())
      findings.push_back("only beside the op's other cases: " + loss->text);
    return findings;
  }

  const Sweep &sweep;
  const run::Options &options;
};

} // namespace

std::vector<Sweep> makeSweeps(std::vector<std::string> arguments,
                              const std::filesystem::path &folder) {
  std::string program = std::filesystem::read_symlink(runtime::ownProgramPath())
                            .replace_filename("nn-driver-cases");
  arguments.insert(arguments.begin(), {program, "-o", folder});
  runtime::ChildProcess child;
  if (!child.start(arguments, runtime::ChildProcess::Output::ToStandardError))
    throw Failure("cannot run '" + program + "': " + std::strerror(errno));
  bool hasSucceeded = child.wait().value_or(runtime::ExitStatus()).isSuccess();
  std::vector<Sweep> sweeps;
  std::ifstream list(folder / kSweepListFile);
  transfer(list, sweeps);
  if (!hasSucceeded || !list)
    throw Failure("cannot make the cases");
  return sweeps;
}

void registerSweep(const Sweep &sweep, const run::Options &options) {
  testing::RegisterTest(("Sweep/" + sweep.device).c_str(), sweep.op.c_str(),
                        nullptr, nullptr, __FILE__, __LINE__,
                        [&] { return new SweepTest(sweep, options); });
}

} // namespace nn::conformance
