// Asynchronous runs, each on a thread that its execution joins.

#include "DeviceHandles.h"

#include <condition_variable>

using namespace nn::runtime;

namespace {

/// How a run ended, once it has.
class Outcome {
public:
  void fire(nn_status result) {
    std::lock_guard lock(mutex);
    status = result;
    std::snprintf(error, sizeof error, "%s", nn_last_error());
    fired.notify_all();
  }

  nn_status wait() {
    std::unique_lock lock(mutex);
    fired.wait(lock, [&] { return status.has_value(); });
    return *status == NN_OK ? NN_OK : fail(*status, "%s", error);
  }

private:
  std::mutex mutex;
  std::condition_variable fired;
  std::optional<nn_status> status;
  char error[errorCapacity] = "";
};

using Outcomes = std::vector<std::shared_ptr<Outcome>>;

} // namespace

struct nn_event {
  std::shared_ptr<Outcome> outcome = std::make_shared<Outcome>();
};

static nn_status runAfter(const Outcomes &dependencies,
                          nn_execution &execution) {
  execution.forgetLastRun();
  for (size_t i = 0; i < dependencies.size(); ++i)
    if (nn_status status = dependencies[i]->wait())
      return fail(status, "dependency %zu failed: %s", i, nn_last_error());
  return execution.run();
}

static nn_status start(nn_execution *execution,
                       std::span<const nn_event *const> dependencies,
                       nn_event **event) {
  Outcomes awaited;
  for (const nn_event *dependency : dependencies) {
    if (!dependency)
      return fail(NN_INVALID_ARGUMENT, "dependency %zu is null",
                  awaited.size());
    awaited.push_back(dependency->outcome);
  }
  NN_TRY(execution->bindings.checkComplete());
  auto created = std::make_unique<nn_event>();
  lanesOf(execution).awaitRun();
  lanesOf(execution).worker = std::thread(
      [execution, awaited = std::move(awaited), outcome = created->outcome] {
        nn_status status =
            guarded([&] { return runAfter(awaited, *execution); });
        // Whoever the event wakes must find the execution free.
        execution->isInUse = false;
        outcome->fire(status);
      });
  *event = created.release();
  return NN_OK;
}

nn_status nn_execution_start(nn_execution *execution,
                             const nn_event *const *dependencies,
                             uint32_t dependency_count, nn_event **event) {
  NN_REQUIRE(event);
  *event = nullptr;
  NN_REQUIRE(execution);
  if (dependency_count > 0)
    NN_REQUIRE(dependencies);
  NN_TRY(execution->claim());
  nn_status status = guarded([&] {
    return start(execution, {dependencies, dependency_count}, event);
  });
  if (status != NN_OK)
    execution->isInUse = false;
  return status;
}

nn_status nn_event_wait(const nn_event *event) {
  NN_REQUIRE(event);
  return event->outcome->wait();
}

void nn_event_free(nn_event *event) {
  if (event)
    event->outcome->wait();
  delete event;
}
