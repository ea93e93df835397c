// One computation: choose the specialisation, bind the buffers, and let the
// runtime run.

#include "Execution.h"

#include <algorithm>
#include <random>

using namespace nn::nnapi;
using Execution = ANeuralNetworksExecution;

Execution::ANeuralNetworksExecution(std::shared_ptr<const PreparedModel> given)
    : prepared(std::move(given)),
      inputs(prepared->settings.graph->inputs.size()),
      outputs(prepared->settings.graph->outputs.size()) {}

void Execution::begin() {
  State before = state;
  requireState(
      (before == State::Preparing ||
       (before == State::Completed && isReusable)) &&
          state.compare_exchange_strong(before, State::Computing),
      "the execution is computing, or has done so and is not reusable");
  deadline = Deadline(timeout);
  result = ANEURALNETWORKS_BAD_DATA;
  hasRun = false;
  for (const Arguments *side : {&inputs, &outputs}) {
    auto unbound = std::ranges::find(side->bound, false, &Argument::isBound);
    if (unbound == side->bound.end())
      continue;
    size_t index = unbound - side->bound.begin();
    bool isInput = side == &inputs;
    state = State::Completed;
    fail(ANEURALNETWORKS_BAD_DATA, isInput ? "input " : "output ", index,
         " is not set");
  }
}

void Execution::useSpecialization(std::shared_ptr<Specialization> wanted) {
  if (wanted == specialization)
    return;
  RuntimeExecution next = wanted ? wanted->acquireExecution() : nullptr;
  if (specialization)
    specialization->releaseExecution(std::move(runner));
  specialization = std::move(wanted);
  runner = std::move(next);
}

static bool isAligned(Bytes bytes, uint32_t dtype) {
  return uintptr_t(bytes.data()) % nn_dtype_bytes(dtype) == 0;
}

void Execution::bindInputs() {
  const nn_model *model = specialization->getModel();
  nn_tensor_info tensor{.struct_size = sizeof tensor};
  uint32_t slot = 0;
  for (size_t i = 0; i < inputs.bound.size(); ++i) {
    if (!prepared->isPassed(i, inputs.bound[i]))
      continue;
    check(nn_model_describe_input(model, slot, &tensor));
    Bytes bytes = inputs.bound[i].bytes;
    if (!isAligned(bytes, tensor.dtype)) {
      inputs.copies[i].assign(bytes.begin(), bytes.end());
      bytes = inputs.copies[i];
    }
    check(nn_execution_set_input(runner.get(), slot++, bytes.data(),
                                 bytes.size()));
  }
  // A further input seeds the model's random numbers.
  if (slot < model->input_count) {
    std::random_device source;
    entropy = std::uniform_int_distribution<uint64_t>()(source);
    check(nn_execution_set_input(runner.get(), slot, &entropy, sizeof entropy));
  }
}

// A run with a buffer that is too short still has to tell all of the shapes.
void Execution::bindOutputs() {
  nn_tensor_info tensor{.struct_size = sizeof tensor};
  for (uint32_t i = 0; i < outputs.bound.size(); ++i) {
    check(nn_model_describe_output(specialization->getModel(), i, &tensor));
    std::span<std::byte> bytes = outputs.bound[i].bytes;
    std::vector<std::byte> &copy = outputs.copies[i];
    size_t wanted = tensor.bytes != NN_DYNAMIC   ? tensor.bytes
                    : outputs.bound[i].isOmitted ? copy.size()
                                                 : bytes.size();
    bool isDirect = wanted <= bytes.size() && isAligned(bytes, tensor.dtype);
    copy.resize(isDirect ? 0 : wanted);
    check(nn_execution_set_output(
        runner.get(), i, isDirect ? bytes.data() : copy.data(), wanted));
  }
}

nn_tensor_info Execution::describeOutput(uint32_t index) const {
  nn_tensor_info tensor{.struct_size = sizeof tensor};
  check(hasRun ? nn_execution_describe_output(runner.get(), index, &tensor)
               : nn_model_describe_output(specialization->getModel(), index,
                                          &tensor));
  return tensor;
}

bool Execution::needsRun() const {
  bool fits = true;
  for (uint32_t i = 0; i < outputs.bound.size(); ++i) {
    int64_t bytes = describeOutput(i).bytes;
    if (bytes == NN_DYNAMIC)
      return true;
    fits &= outputs.bound[i].holds(bytes);
  }
  return fits;
}

bool Execution::growOmittedOutputs() {
  bool hasGrown = false;
  for (uint32_t i = 0; i < outputs.bound.size(); ++i) {
    size_t bytes = describeOutput(i).bytes;
    if (outputs.bound[i].isOmitted && outputs.copies[i].size() < bytes) {
      outputs.copies[i].resize(bytes);
      hasGrown = true;
    }
  }
  return hasGrown;
}

/// No fallback is silent, but one message for each specialisation is enough.
static void logFallback(const nn_execution *runner,
                        Specialization &specialization) {
  nn_report report{.struct_size = sizeof report};
  check(nn_execution_report(runner, &report));
  if (report.fallback == NN_FALLBACK_NONE ||
      specialization.hasLoggedFallback.exchange(true))
    return;
  if (*report.cause)
    log("the plan does without", report.cause);
  nn_step_report step{.struct_size = sizeof step};
  for (uint32_t i = 0; i < report.step_count; ++i)
    if (nn_execution_report_step(runner, i, &step) == NN_OK && *step.cause &&
        step.cause != report.cause)
      log(("step " + toText(i) + " fell back from '" + step.device + "'")
              .c_str(),
          step.cause);
}

void Execution::launch(ANeuralNetworksBurst *burst) {
  if (burst && burst->specialization != specialization) {
    burst->channel = acquire<decltype(burst->channel)>(
        nn_burst_create, specialization->getCompilation(),
        NN_DEFAULT_BURST_POLL_NS);
    burst->specialization = specialization;
  }
  nn_execution *execution = runner.get();
  check(nn_execution_set_timing(execution, isTimed));
  bindInputs();
  nn_status status = NN_OK;
  do {
    bindOutputs();
    // To the runtime zero is no limit, and only a loop's own limit ends it.
    uint64_t left = deadline.getNanosecondsLeft();
    check(nn_execution_set_timeout(execution, left));
    check(nn_execution_set_loop_timeout(
        execution,
        std::clamp<uint64_t>(loopTimeout, 1, left ? left : UINT64_MAX)));
    status = burst ? nn_burst_run(burst->channel.get(), execution)
                   : nn_execution_run(execution);
    hasRun = true;
  } while (status == NN_OUTPUT_TOO_SMALL && growOmittedOutputs());
  if (status == NN_DEADLINE_MISSED && deadline.hasPassed())
    fail(ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT, nn_last_error());
  check(status == NN_OUTPUT_TOO_SMALL ? NN_OK : status);
  logFallback(execution, *specialization);
}

ResultCode Execution::collectOutputs() {
  shapes.resize(outputs.bound.size());
  for (uint32_t i = 0; i < shapes.size(); ++i) {
    nn_tensor_info tensor = describeOutput(i);
    const Argument &output = outputs.bound[i];
    // An extension's element is a further axis of bytes.
    bool hasByteAxis =
        prepared->getPort(NN_OUTPUT, i).extensionElementBytes > 0;
    Sizes &sizes = shapes[i].sizes;
    sizes.assign(tensor.dims, tensor.dims + tensor.rank - hasByteAxis);
    if (!output.isOmitted && sizes != output.sizes &&
        mergeSizes(sizes, output.sizes) != sizes)
      fail(ANEURALNETWORKS_OP_FAILED, "output ", i, " was set as ",
           output.sizes, ", but has shape ", sizes);
    shapes[i].fits = output.holds(tensor.bytes);
    if (hasRun && shapes[i].fits && !output.isOmitted &&
        !outputs.copies[i].empty())
      std::copy_n(outputs.copies[i].data(), tensor.bytes, output.bytes.data());
  }
  if (!std::ranges::all_of(shapes, &OutputShape::fits))
    return ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
  count(NN_NNAPI_COMPUTATIONS);
  count(NN_NNAPI_OPERATIONS, prepared->settings.graph->operations.size());
  return ANEURALNETWORKS_NO_ERROR;
}

ResultCode Execution::compute(const char *function, ANeuralNetworksBurst *burst,
                              const std::function<Deadline()> &prepare) {
  ResultCode code = result = enter(function, [&] {
    if (prepare)
      deadline = Deadline(deadline, prepare());
    for (const std::shared_ptr<Memory> &memory : inputs.memories)
      if (memory && !memory->isWritten)
        fail(ANEURALNETWORKS_OP_FAILED,
             "nothing has been written to an input's memory");
    useSpecialization(prepared->getSpecialization(inputs.bound, deadline));
    if (needsRun())
      launch(burst);
    return collectOutputs();
  });
  for (const std::shared_ptr<Memory> &memory : outputs.memories)
    if (memory && !memory->roles.empty())
      memory->isWritten = code == ANEURALNETWORKS_NO_ERROR;
  // From here on, another thread may free it.
  state = State::Completed;
  return code;
}
