// The C API of executions and bursts.

#include "Execution.h"

#include <algorithm>

using namespace nn::nnapi;
using Execution = ANeuralNetworksExecution;
using OperandType = ANeuralNetworksOperandType;

uint64_t ANeuralNetworks_getDefaultLoopTimeout() { return kDefaultLoopTimeout; }
uint64_t ANeuralNetworks_getMaximumLoopTimeout() { return kMaxLoopTimeout; }

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    Execution **execution) {
  return create(__func__, execution, [&] {
    requireGiven(compilation);
    return new Execution(compilation->getPrepared());
  });
}

void ANeuralNetworksExecution_free(Execution *execution) {
  if (execution && execution->state == Execution::State::Computing)
    log(__func__, "the execution is computing, so it is not freed");
  else
    delete execution;
}

static void requirePreparing(const Execution *execution) {
  requireGiven(execution);
  requireState(execution->state == Execution::State::Preparing,
               "the execution has begun to compute");
}

/// The model's operand, with the sizes that the caller adds.
static Operand refineType(Operand operand, const OperandType *type) {
  if (!type)
    return operand;
  requireData(type->type == operand.type, "the operand is ",
              getTypeName(operand.type), ", not ", getTypeName(type->type));
  requireData(type->dimensions || type->dimensionCount == 0,
              "the dimensions are null, but their count is not 0");
  Sizes sizes = copyList(type->dimensions, type->dimensionCount);
  requireData(mergeSizes(operand.sizes, sizes) == sizes, "the model has ",
              operand.sizes, ", which cannot become ", sizes);
  operand.sizes = sizes;
  checkType(operand);
  return operand;
}

/// `argument` has its bytes, or is omitted.
static void bindArgument(Execution &execution, nn_direction direction,
                         int32_t index, const Operand &operand,
                         Argument argument,
                         std::shared_ptr<Memory> memory = nullptr) {
  bool isInput = direction == NN_INPUT;
  size_t length = argument.bytes.size(), needed = operand.getBytes();
  requireData(argument.isOmitted || !isInput || operand.isSpecified(),
              "an input needs all of its dimensions, but has ", operand.sizes);
  requireData(length <= UINT32_MAX, "a buffer cannot have ", length, " bytes");
  Arguments &side = isInput ? execution.inputs : execution.outputs;
  requireState(!side.bound[index].isBound, "the argument is set already");
  if (needed > 0 && !argument.isOmitted) {
    requireData(length == needed ||
                    (length > needed && execution.allowsPadding),
                getTypeName(operand.type), " ", operand.sizes, " has ", needed,
                " bytes, not ", length);
    argument.bytes = argument.bytes.first(needed);
  }
  argument.isBound = true;
  argument.sizes = operand.sizes;
  side.bound[index] = std::move(argument);
  side.memories[index] = std::move(memory);
}

static void bindBuffer(Execution *execution, nn_direction direction,
                       int32_t index, const OperandType *type, void *buffer,
                       size_t length) {
  requireGiven(buffer || length == 0);
  requirePreparing(execution);
  bindArgument(*execution, direction, index,
               refineType(execution->prepared->getPort(direction, index), type),
               {.isOmitted = !buffer,
                .bytes = {static_cast<std::byte *>(buffer), length}});
}

static void bindMemory(Execution *execution, nn_direction direction,
                       int32_t index, const OperandType *type,
                       const ANeuralNetworksMemory *handle, size_t offset,
                       size_t length) {
  requireGiven(handle);
  requirePreparing(execution);
  const Memory &memory = *handle->shared;
  Operand operand =
      refineType(execution->prepared->getPort(direction, index), type);
  requireData(direction == NN_INPUT || memory.isWritable,
              "an output cannot lie in read-only memory");
  if (!memory.roles.empty()) {
    requireData(
        std::ranges::count(memory.roles, Port{execution->prepared, direction,
                                              uint32_t(index)}),
        "the memory's description lacks this role");
    requireData(offset == 0 && length == 0,
                "memory from a description needs offset and length 0");
    requireData(mergeSizes(operand.sizes, memory.type.sizes).has_value(),
                "the memory has ", memory.type.sizes, ", not ", operand.sizes);
    operand.sizes = memory.type.sizes;
  }
  bindArgument(*execution, direction, index, operand,
               {.bytes = memory.roles.empty() ? memory.getRange(offset, length)
                                              : memory.bytes},
               handle->shared);
}

int ANeuralNetworksExecution_setInput(Execution *execution, int32_t index,
                                      const OperandType *type,
                                      const void *buffer, size_t length) {
  return enter(__func__, [&] {
    bindBuffer(execution, NN_INPUT, index, type, const_cast<void *>(buffer),
               length);
  });
}

int ANeuralNetworksExecution_setOutput(Execution *execution, int32_t index,
                                       const OperandType *type, void *buffer,
                                       size_t length) {
  return enter(__func__, [&] {
    bindBuffer(execution, NN_OUTPUT, index, type, buffer, length);
  });
}

int ANeuralNetworksExecution_setInputFromMemory(
    Execution *execution, int32_t index, const OperandType *type,
    const ANeuralNetworksMemory *memory, size_t offset, size_t length) {
  return enter(__func__, [&] {
    bindMemory(execution, NN_INPUT, index, type, memory, offset, length);
  });
}

int ANeuralNetworksExecution_setOutputFromMemory(
    Execution *execution, int32_t index, const OperandType *type,
    const ANeuralNetworksMemory *memory, size_t offset, size_t length) {
  return enter(__func__, [&] {
    bindMemory(execution, NN_OUTPUT, index, type, memory, offset, length);
  });
}

enum class Allowed { Always, OnOneDevice, BeforeBinding };

template <typename T>
static int setOption(const char *function, Execution *execution,
                     T Execution::*option, T value,
                     Allowed when = Allowed::Always) {
  return enter(function, [&] {
    requireGiven(execution);
    requireData(when != Allowed::OnOneDevice ||
                    execution->prepared->settings.isSingleDevice(),
                "it needs createForDevices with one device");
    requirePreparing(execution);
    for (const Arguments *side : {&execution->inputs, &execution->outputs})
      requireState(when != Allowed::BeforeBinding ||
                       std::ranges::none_of(side->bound, &Argument::isBound),
                   "it must come before any input or output is set");
    execution->*option = value;
  });
}

int ANeuralNetworksExecution_setMeasureTiming(Execution *execution,
                                              bool measure) {
  return setOption(__func__, execution, &Execution::isTimed, measure,
                   Allowed::OnOneDevice);
}

int ANeuralNetworksExecution_setTimeout(Execution *execution,
                                        uint64_t duration) {
  return setOption(__func__, execution, &Execution::timeout, duration,
                   Allowed::OnOneDevice);
}

int ANeuralNetworksExecution_setLoopTimeout(Execution *execution,
                                            uint64_t duration) {
  return setOption(__func__, execution, &Execution::loopTimeout,
                   std::min(duration, kMaxLoopTimeout));
}

int ANeuralNetworksExecution_setReusable(Execution *execution,
                                         bool isReusable) {
  return setOption(__func__, execution, &Execution::isReusable, isReusable);
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(Execution *execution,
                                                         bool enable) {
  return setOption(__func__, execution, &Execution::allowsPadding, enable,
                   Allowed::BeforeBinding);
}

int ANeuralNetworksExecution_compute(Execution *execution) {
  return enter(__func__, [&, function = __func__] {
    requireGiven(execution);
    execution->begin();
    return execution->compute(function);
  });
}

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation *compilation,
                                ANeuralNetworksBurst **burst) {
  return create(__func__, burst, [&] {
    requireGiven(compilation);
    return new ANeuralNetworksBurst{.prepared = compilation->getPrepared()};
  });
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst *burst) { delete burst; }

int ANeuralNetworksExecution_burstCompute(Execution *execution,
                                          ANeuralNetworksBurst *burst) {
  return enter(__func__, [&, function = __func__] {
    requireGiven(execution, burst);
    requireData(burst->prepared == execution->prepared,
                "the burst belongs to another compilation");
    requireState(!burst->isInUse.exchange(true), "the burst is in use");
    auto release = [](ANeuralNetworksBurst *used) { used->isInUse = false; };
    std::unique_ptr<ANeuralNetworksBurst, decltype(release)> claim(burst);
    execution->begin();
    return execution->compute(function, burst);
  });
}

static bool endedWith(const Execution &execution, ResultCode code) {
  return execution.state == Execution::State::Completed &&
         execution.result == code;
}

/// `answer` gets the output's sizes.
template <typename Answer>
static int queryShape(const char *function, const Execution *execution,
                      int32_t index, const void *result, Answer answer) {
  return enter(function, [&] {
    requireGiven(execution, result);
    requireState(
        endedWith(*execution, ANEURALNETWORKS_NO_ERROR) ||
            endedWith(*execution, ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE),
        "the execution has not completed, or has failed");
    execution->prepared->getPort(NN_OUTPUT, index);
    const OutputShape &shape = execution->shapes[index];
    answer(shape.sizes);
    return shape.fits ? ANEURALNETWORKS_NO_ERROR
                      : ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
  });
}

int ANeuralNetworksExecution_getOutputOperandRank(Execution *execution,
                                                  int32_t index,
                                                  uint32_t *rank) {
  return queryShape(__func__, execution, index, rank,
                    [&](const Sizes &sizes) { *rank = sizes.size(); });
}

int ANeuralNetworksExecution_getOutputOperandDimensions(Execution *execution,
                                                        int32_t index,
                                                        uint32_t *dimensions) {
  return queryShape(__func__, execution, index, dimensions,
                    [&](const Sizes &sizes) {
                      requireData(!sizes.empty(), "the output is a scalar");
                      std::ranges::copy(sizes, dimensions);
                    });
}

int ANeuralNetworksExecution_getDuration(const Execution *execution,
                                         int32_t durationCode,
                                         uint64_t *duration) {
  return enter(__func__, [&] {
    requireGiven(execution, duration);
    *duration = UINT64_MAX;
    requireData(uint32_t(durationCode) <=
                    ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER,
                durationCode, " is not a kind of duration");
    requireState(endedWith(*execution, ANEURALNETWORKS_NO_ERROR) &&
                     execution->isTimed,
                 "the execution was not timed, or has not succeeded");
    nn_timing timing{.struct_size = sizeof timing};
    check(nn_execution_timing(execution->runner.get(), &timing));
    bool isOnHardware =
        durationCode == ANEURALNETWORKS_DURATION_ON_HARDWARE ||
        durationCode == ANEURALNETWORKS_FENCED_DURATION_ON_HARDWARE;
    // Work on the CPU is never timed.
    if (timing.device_ns > 0)
      *duration = isOnHardware ? timing.driver_ns : timing.device_ns;
  });
}

static const nn_execution *getFinishedRun(const Execution *execution) {
  requireGiven(execution);
  requireState(execution->state == Execution::State::Completed &&
                   execution->hasRun,
               "the execution has not run");
  return execution->runner.get();
}

int nn_nnapi_report(const Execution *execution, nn_report *report) {
  return enter(__func__, [&] {
    requireGiven(report);
    check(nn_execution_report(getFinishedRun(execution), report));
  });
}

int nn_nnapi_report_step(const Execution *execution, uint32_t index,
                         nn_step_report *report) {
  return enter(__func__, [&] {
    requireGiven(report);
    if (nn_execution_report_step(getFinishedRun(execution), index, report))
      fail(ANEURALNETWORKS_BAD_DATA, nn_last_error());
  });
}
