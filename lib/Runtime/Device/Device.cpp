#include "Device.h"

#include "Runtime/Support/Error.h"
#include <mutex>

namespace nn::runtime {

Limit Device::limitOf(int64_t deadline, int64_t slack) {
  if (settings->setUpTimeout)
    return {deadline, {}, &settings->isClosing};
  return {deadline,
          {.slack = isRequired ? longestWait : slack,
           .work = 2 * setUpTime,
           .mayCompile = true,
           .grace = longestWait,
           .lateTime = &setUpTime},
          &settings->isClosing};
}

Limit Device::limitInRun(int64_t deadline) {
  return limitOf(std::min(isRequired ? never : deadline,
                          deadlineAfter(settings->setUpTimeout)),
                 2 * second);
}

void Device::configure(const ModelTables &tables, uint32_t deviceIndex,
                       const DeviceSettings &deviceSettings) {
  model = &tables;
  index = deviceIndex;
  settings = &deviceSettings;
}

template <void (Device::*job)(int64_t)>
void Device::perform(int64_t deadline, bool mayWait) {
  if (mayWait) {
    std::lock_guard lock(setUpMutex);
    return (this->*job)(deadline);
  }
  // Without the memory for it the device stays as it is, and a run asks again.
  worker.post(
      [](void *self) {
        guarded([&] {
          static_cast<Device *>(self)->perform<job>(never, /*mayWait=*/true);
          return NN_OK;
        });
      },
      this);
}

void Device::start(bool mayWait) {
  perform<&Device::setUpFirst>(never, mayWait);
}

void Device::awaitOpening(int64_t deadline) {
  for (int64_t left = 0; isOpening && (left = deadline - now()) > 0;)
    futexWaitFor(isOpening, true, left);
}

void Device::endOpening() {
  if (isOpening.exchange(false))
    futexWakeAll(isOpening);
}

void Device::setUpFirst(int64_t) {
  if (hasStarted)
    return;
  if (earlier) // Whichever thread comes first sets it up.
    earlier->start(/*mayWait=*/true);
  isServed = earlier && earlier->isServed;
  if (!isServed && !settings->isClosing) {
    setUp(limitOf(settings->firstDeadline, 10 * second));
    isServed = current->isOpen() && current->transientFailure() == NN_OK;
  }
  if (!isExpected())
    nextRetry = never;
  hasStarted = true;
  endOpening();
}

void Device::publish(std::shared_ptr<DeviceSession> session) {
  std::lock_guard lock(mutex);
  current.swap(session);
}

void Device::setUp(const Limit &limit) {
  int64_t start = now();
  if (current && current->isOpen()) {
    current->prepareAgain(limit);
  } else {
    auto fresh = std::make_shared<DeviceSession>(*model, index, driver,
                                                 *settings, limit);
    if (fresh->isOpen()) {
      wasFound = true;
      endOpening();
    }
    fresh->prepareAll(limit);
    publish(std::move(fresh));
  }
  int64_t time = std::min(now() - start, longestWait);
  if (!current->isLost())
    setUpTime = std::max<int64_t>(setUpTime, time);

  nn_status failure = current->transientFailure();
  if (failure == NN_OK) {
    retryWait = 0;
    nextRetry = never;
    return;
  }
  // Retries take 2% of the time at most. A lack of descriptors or memory may
  // end at any moment, and other failures grow less likely to.
  int64_t affordable = 50 * time;
  retryWait = failure == NN_OUT_OF_MEMORY
                  ? 0
                  : std::clamp(2 * retryWait, second, longestWait);
  nextRetry = start + std::max(retryWait, affordable);
}

void Device::retry(int64_t deadline, bool mayWait) {
  // Moving the time on lets other runs pass by.
  if (int64_t due = nextRetry;
      hasPassed(due) &&
      nextRetry.compare_exchange_strong(due, deadlineAfter(longestWait)))
    perform<&Device::setUpMissing>(deadline, mayWait);
}

void Device::setUpMissing(int64_t deadline) {
  std::shared_ptr<DeviceSession> before = current;
  if (!before || before->isLost())
    return;
  setUp(limitInRun(deadline));
  if (current != before)
    before->markLost();
}

bool Device::needsRestart() {
  std::shared_ptr<DeviceSession> last = lastSession();
  return !last || (last->isLost() && !last->isFinishingLate());
}

void Device::restart(int64_t deadline) {
  // A fork may have cut the first set-up short.
  if (!hasStarted)
    return setUpFirst(deadline);
  if (!needsRestart())
    return;
  ++health.restarts;
  publish(nullptr);
  Limit limit = limitInRun(deadline);
  setUp(limit);
  // A device that was there before may yet come back, so the next run asks
  // again.
  if (!current->isOpen() || hasPassed(limit.deadline))
    current->markLost();
}

std::shared_ptr<DeviceSession> Device::session(int64_t deadline, bool mayWait) {
  if (mayWait) {
    std::lock_guard lock(setUpMutex);
    restart(deadline);
    return current;
  }
  std::shared_ptr<DeviceSession> last = lastSession();
  if (needsRestart())
    perform<&Device::restart>(deadline, mayWait);
  return last;
}

std::shared_ptr<DeviceSession> Device::lastSession() {
  std::lock_guard lock(mutex);
  return current;
}

} // namespace nn::runtime
