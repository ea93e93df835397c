// Asynchronous computations and fences. What to compile may depend on what a
// dependency writes, so the thread covers more than the runtime's own run.

#include "Execution.h"

#include "nn/Runtime/Platform/Fence.h"

#include <future>

using namespace nn::nnapi;
using nn::runtime::FileDescriptor;

/// It has one of the two. Destroying the last copy waits for the computation.
struct ANeuralNetworksEvent {
  ResultCode wait() const;

  std::shared_future<ResultCode> outcome;
  std::shared_ptr<FileDescriptor> fence;
};
using Event = ANeuralNetworksEvent;

ResultCode Event::wait() const {
  if (!fence)
    return outcome.get();
  return nn::runtime::waitForFence(*fence) ? ANEURALNETWORKS_NO_ERROR
                                           : ANEURALNETWORKS_OP_FAILED;
}

/// The codes that Android's events cannot carry.
static ResultCode toEventCode(ResultCode code) {
  return code == ANEURALNETWORKS_OUT_OF_MEMORY ||
                 code == ANEURALNETWORKS_UNMAPPABLE ||
                 code == ANEURALNETWORKS_DEAD_OBJECT
             ? ANEURALNETWORKS_OP_FAILED
             : code;
}

static Event *startAfter(const char *function,
                         ANeuralNetworksExecution *execution,
                         std::vector<Event> dependencies, uint64_t duration) {
  auto event = std::make_unique<Event>();
  auto compute = [=, awaited = std::move(dependencies)]() mutable {
    return toEventCode(execution->compute(function, nullptr, [&] {
      // They go now, or each event of a chain would keep all before it.
      for (const Event &dependency : std::exchange(awaited, {}))
        if (dependency.wait() != ANEURALNETWORKS_NO_ERROR)
          fail(ANEURALNETWORKS_OP_FAILED, "a dependency has failed");
      return Deadline(duration);
    }));
  };
  execution->begin();
  try {
    event->outcome = std::async(std::launch::async, std::move(compute));
  } catch (const std::exception &) {
    execution->state = ANeuralNetworksExecution::State::Completed;
    throw;
  }
  return event.release();
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution *execution,
                                          Event **event) {
  return create(__func__, event, [&, function = __func__] {
    requireGiven(execution);
    return startAfter(function, execution, {}, 0);
  });
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution *execution, const Event *const *dependencies,
    uint32_t dependencyCount, uint64_t duration, Event **event) {
  return create(__func__, event, [&, function = __func__] {
    requireGiven(execution);
    std::vector<Event> awaited;
    for (const Event *dependency : copyList(dependencies, dependencyCount)) {
      requireGiven(dependency);
      awaited.push_back(*dependency);
    }
    const PreparedModel &prepared = *execution->prepared;
    requireData(duration == 0 || prepared.settings.isSingleDevice(),
                "a timeout needs createForDevices with one device");
    for (size_t i = 0; i < execution->outputs.bound.size(); ++i) {
      const Argument &output = execution->outputs.bound[i];
      Operand type = prepared.getPort(NN_OUTPUT, i);
      type.sizes = output.sizes;
      requireData(!output.isBound || output.isOmitted || type.isSpecified(),
                  "output ", i, " needs all of its dimensions, but has ",
                  output.sizes);
    }
    return startAfter(function, execution, std::move(awaited), duration);
  });
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int descriptor, Event **event) {
  return create(__func__, event, [&] {
    auto fence = std::make_shared<FileDescriptor>(
        descriptor > 0 ? FileDescriptor::duplicate(descriptor)
                       : FileDescriptor());
    requireData(bool(*fence), "descriptor ", descriptor, " is not a fence");
    return new Event{.fence = fence};
  });
}

int ANeuralNetworksEvent_getSyncFenceFd(const Event *event, int *descriptor) {
  return enter(__func__, [&] {
    requireGiven(descriptor);
    *descriptor = -1;
    requireGiven(event);
    requireData(event->fence != nullptr, "the event has no fence");
    *descriptor = FileDescriptor::duplicate(event->fence->get()).release();
    if (*descriptor < 0)
      fail(ANEURALNETWORKS_OP_FAILED, "cannot duplicate the fence");
  });
}

int ANeuralNetworksEvent_wait(Event *event) {
  return enter(__func__, [&] {
    requireGiven(event);
    return event->wait();
  });
}

void ANeuralNetworksEvent_free(Event *event) {
  if (event && !event->fence)
    event->wait();
  delete event;
}
