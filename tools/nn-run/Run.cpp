#include "Run.h"

#include "Failure.h"
#include "Inputs.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <memory>
#include <thread>

namespace nn::run {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Compilation =
    std::unique_ptr<nn_compilation, decltype(&nn_compilation_free)>;
using Execution = std::unique_ptr<nn_execution, decltype(&nn_execution_free)>;
using Burst = std::unique_ptr<nn_burst, decltype(&nn_burst_free)>;

static void configureDevices(nn_compilation *open, const Options &options) {
  for (const auto &[name, path] : options.driverLibraries)
    check(nn_compilation_set_driver_library(open, name.c_str(), path.c_str()));
  if (options.fixedPlan)
    check(nn_compilation_fix_plan(open));
  if (options.inProcess)
    check(nn_compilation_disable_isolation(open));
  if (!options.driverHost.empty())
    check(nn_compilation_set_isolation(open, options.driverHost.c_str()));
  if (options.stepTimeoutMilliseconds)
    check(nn_compilation_set_step_timeout(
        open, *options.stepTimeoutMilliseconds * uint64_t{1000000}));
  if (options.checkResults)
    check(nn_compilation_set_result_checks(open, NN_DEFAULT_CHECKED_SHARE));
  if (options.noResultChecks)
    check(nn_compilation_disable_result_checks(open));
  if (options.cacheLimitMegabytes)
    check(nn_compilation_set_cache_limit(
        open, uint64_t{*options.cacheLimitMegabytes} << 20));
  if (!options.cacheFolder.empty())
    check(nn_compilation_set_cache_directory(open, options.cacheFolder.c_str(),
                                             nullptr, 0));
}

static Compilation prepare(const nn_model *model, const Options &options) {
  nn_compilation *created = nullptr;
  check(nn_compilation_create(model, &created));
  Compilation compilation(created, nn_compilation_free);
  nn_mode mode = options.cpuOnly      ? NN_MODE_CPU_ONLY
                 : options.noFallback ? NN_MODE_NO_FALLBACK
                                      : NN_MODE_FALLBACK;
  check(nn_compilation_set_mode(created, mode));
  check(nn_compilation_set_threads(created, options.threads));
  for (Fault fault : options.faults)
    check(nn_compilation_inject_fault(created, fault.kind, fault.step));
  configureDevices(created, options);
  check(nn_compilation_finish(created));
  return compilation;
}

static void bindOutput(nn_execution *execution, uint32_t index, Array &output,
                       const nn_tensor_info &tensor) {
  output.dtype = tensor.dtype;
  if (tensor.bytes > std::ssize(output.data))
    output.data.resize(tensor.bytes);
  check(nn_execution_set_output(execution, index, output.data.data(),
                                output.data.size()));
}

/// Returns milliseconds.
static double timeOneRun(nn_execution *execution, nn_burst *burst,
                         Result &result) {
  result.profile.beginRun();
  auto start = Clock::now();
  nn_status status =
      burst ? nn_burst_run(burst, execution) : nn_execution_run(execution);
  Milliseconds elapsed = Clock::now() - start;
  check(status);
  for (uint32_t i = 0; i < result.outputs.size(); ++i) {
    Array &output = result.outputs[i];
    auto made =
        query<nn_tensor_info>(nn_execution_describe_output, execution, i);
    if (made.bytes <= std::ssize(output.data))
      continue;
    const void *held = nullptr;
    check(nn_execution_get_output(execution, i, &held));
    const auto *bytes = static_cast<const char *>(held);
    output.data.assign(bytes, bytes + made.bytes);
    bindOutput(execution, i, output, made);
  }
  return elapsed.count();
}

static void timeAllRuns(nn_execution *execution, nn_burst *burst,
                        const Options &options, Result &result) {
  uint32_t count = options.repeat;
  std::vector<double> times(count);
  std::clock_t cpuStart = std::clock();
  auto next = Clock::now();
  for (double &time : times) {
    time = timeOneRun(execution, burst, result);
    if (&time == times.data())
      result.firstMilliseconds += Milliseconds(Clock::now() - next).count();
    next += std::chrono::milliseconds(options.intervalMilliseconds);
    std::this_thread::sleep_until(next);
  }
  result.cpuMilliseconds =
      1e3 * (std::clock() - cpuStart) / CLOCKS_PER_SEC / count;
  std::ranges::sort(times);
  result.minMilliseconds = times.front();
  result.medianMilliseconds = (times[(count - 1) / 2] + times[count / 2]) / 2;
  result.p99Milliseconds = times[count - 1 - count / 100];
}

static Port describePort(const nn_tensor_info &tensor, const Array &array) {
  return {tensor.name, tensor.signature_name,
          typeText(array.dtype, array.shape), tensor.scale, tensor.zero_point};
}

static void collectLastRun(const nn_execution *execution, Result &result) {
  for (uint32_t i = 0; i < result.outputs.size(); ++i) {
    auto output =
        query<nn_tensor_info>(nn_execution_describe_output, execution, i);
    result.outputs[i].shape.assign(output.dims, output.dims + output.rank);
    result.outputs[i].data.resize(output.bytes);
    result.outputPorts.push_back(describePort(output, result.outputs[i]));
  }
  auto report = query<nn_report>(nn_execution_report, execution);
  result.fallback = nn_fallback(report.fallback);
  result.plan = report.plan;
  result.cause = report.cause;
  for (uint32_t i = 0; i < report.step_count; ++i) {
    auto step = query<nn_step_report>(nn_execution_report_step, execution, i);
    result.steps.push_back({step.device,
                            *step.ran_on ? step.ran_on : "none",
                            step.cause,
                            {step.ops, step.ops + step.op_count},
                            nn_transport(step.transport),
                            step.is_checked != 0,
                            nn_cache_use(step.cache_use)});
  }
}

/// Those of the first plan, and of the one that ran.
static void collectDevices(const nn_model *model,
                           const nn_compilation *compilation, Result &result) {
  auto add = [&](const std::string &device) {
    if (device != "cpu")
      result.healthByDevice[device] = query<nn_device_health>(
          nn_compilation_device_health, compilation, device.c_str());
  };
  for (const StepResult &step : result.steps)
    add(step.device);
  uint32_t count = query<nn_model_info>(nn_model_describe, model).step_count;
  for (uint32_t i = 0; i < count; ++i)
    add(query<nn_step_info>(nn_model_describe_step, model, i).device);
}

Result runModel(const nn_model *model, const Options &options) {
  auto info = query<nn_model_info>(nn_model_describe, model);
  std::vector<Array> inputs = loadInputs(model, options.inputs);

  auto start = Clock::now();
  Compilation compilation = prepare(model, options);
  nn_execution *created = nullptr;
  check(nn_execution_create(compilation.get(), &created));
  Execution execution(created, nn_execution_free);
  nn_burst *createdBurst = nullptr;
  if (options.burst)
    check(nn_burst_create(compilation.get(), NN_DEFAULT_BURST_POLL_NS,
                          &createdBurst));
  Burst burst(createdBurst, nn_burst_free);
  if (options.loopTimeoutMilliseconds)
    check(nn_execution_set_loop_timeout(
        created, *options.loopTimeoutMilliseconds * uint64_t{1000000}));

  Result result;
  for (uint32_t i = 0; i < info.input_count; ++i) {
    const Array &input = inputs[i];
    check(nn_execution_set_input_shape(created, i, input.shape.data(),
                                       input.shape.size()));
    check(nn_execution_set_input(created, i, input.data.data(),
                                 input.data.size()));
    result.inputPorts.push_back(describePort(
        query<nn_tensor_info>(nn_model_describe_input, model, i), input));
  }
  check(nn_execution_hold_outputs(created, true));
  result.outputs.resize(info.output_count);
  for (uint32_t i = 0; i < info.output_count; ++i)
    bindOutput(created, i, result.outputs[i],
               query<nn_tensor_info>(nn_model_describe_output, model, i));

  if (options.needsProfile())
    result.profile.attach(created);
  result.firstMilliseconds = Milliseconds(Clock::now() - start).count();
  timeAllRuns(created, burst.get(), options, result);
  collectLastRun(created, result);
  // Otherwise a short run would never fill the cache.
  if (!options.cacheFolder.empty())
    check(nn_compilation_await_devices(compilation.get()));
  collectDevices(model, compilation.get(), result);
  auto chosen =
      query<nn_compilation_info>(nn_compilation_describe, compilation.get());
  result.inputs = std::move(inputs);
  result.variant = chosen.variant;
  result.threads = chosen.threads;
  return result;
}

} // namespace nn::run
