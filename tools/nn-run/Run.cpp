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

/// Returns milliseconds. A run that finds an output too small changes no state,
/// so it is made again with larger buffers, and does not count.
static double timeOneRun(nn_execution *execution, Result &result) {
  std::vector<Array> &outputs = result.outputs;
  result.profile.beginRun();
  auto start = Clock::now();
  nn_status status = nn_execution_run(execution);
  if (status == NN_OUTPUT_TOO_SMALL) {
    for (uint32_t i = 0; i < outputs.size(); ++i)
      bindOutput(
          execution, i, outputs[i],
          query<nn_tensor_info>(nn_execution_describe_output, execution, i));
    result.profile.beginRun();
    start = Clock::now();
    status = nn_execution_run(execution);
  }
  Milliseconds elapsed = Clock::now() - start;
  check(status);
  return elapsed.count();
}

static void timeAllRuns(nn_execution *execution, const Options &options,
                        Result &result) {
  uint32_t count = options.repeat;
  std::vector<double> times(count);
  std::clock_t cpuStart = std::clock();
  auto next = Clock::now();
  for (double &time : times) {
    time = timeOneRun(execution, result);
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
  for (uint32_t i = 0; i < report.step_count; ++i) {
    auto step = query<nn_step_report>(nn_execution_report_step, execution, i);
    result.steps.push_back({step.device,
                            step.ran_on,
                            step.cause,
                            {step.ops, step.ops + step.op_count}});
  }
}

Result runModel(const nn_model *model, const Options &options) {
  auto info = query<nn_model_info>(nn_model_describe, model);
  std::vector<Array> inputs = loadInputs(model, options.inputs);

  auto start = Clock::now();
  Compilation compilation = prepare(model, options);
  nn_execution *created = nullptr;
  check(nn_execution_create(compilation.get(), &created));
  Execution execution(created, nn_execution_free);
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
  result.outputs.resize(info.output_count);
  for (uint32_t i = 0; i < info.output_count; ++i)
    bindOutput(created, i, result.outputs[i],
               query<nn_tensor_info>(nn_model_describe_output, model, i));

  if (options.profile || !options.traceFile.empty())
    result.profile.attach(created);
  result.firstMilliseconds = Milliseconds(Clock::now() - start).count();
  timeAllRuns(created, options, result);
  collectLastRun(created, result);
  auto chosen =
      query<nn_compilation_info>(nn_compilation_describe, compilation.get());
  result.variant = chosen.variant;
  result.threads = chosen.threads;
  return result;
}

} // namespace nn::run
