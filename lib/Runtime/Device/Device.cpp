#include "Device.h"

#include <mutex>

namespace nn::runtime {

Limit Device::limitOf(int64_t deadline, int64_t slack) {
  if (settings->setUpTimeout)
    return {deadline, {}};
  return {deadline,
          {.slack = isRequired ? longestWait : slack,
           .work = 2 * setUpTime,
           .mayCompile = true,
           .grace = longestWait,
           .lateTime = &setUpTime}};
}

Limit Device::limitInRun(int64_t deadline) {
  return limitOf(std::min(isRequired ? never : deadline,
                          deadlineAfter(settings->setUpTimeout)),
                 2 * second);
}

void Device::open(const ModelTables &tables, uint32_t deviceIndex,
                  const DeviceSettings &deviceSettings, int64_t deadline) {
  model = &tables;
  index = deviceIndex;
  settings = &deviceSettings;
  setUp(limitOf(deadline, 10 * second));
}

void Device::setUp(const Limit &limit) {
  int64_t start = now();
  if (current && current->isOpen())
    current->prepareAgain(limit);
  else
    current = std::make_shared<DeviceSession>(*model, index, driver, *settings,
                                              limit);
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

void Device::retry(int64_t deadline) {
  // Moving the time on lets other runs pass by.
  int64_t due = nextRetry;
  if (!hasPassed(due) ||
      !nextRetry.compare_exchange_strong(due, deadlineAfter(longestWait)))
    return;
  std::lock_guard lock(mutex);
  std::shared_ptr<DeviceSession> before = current;
  if (!before || before->isLost())
    return;
  setUp(limitInRun(deadline));
  if (current != before)
    before->markLost();
}

std::shared_ptr<DeviceSession> Device::session(int64_t deadline) {
  std::lock_guard lock(mutex);
  if (current && (!current->isLost() || current->isFinishingLate()))
    return current;
  ++health.restarts;
  current.reset();
  Limit limit = limitInRun(deadline);
  setUp(limit);
  // A device that was there before may yet come back, so the next run asks
  // again.
  if (!current->isOpen() || hasPassed(limit.deadline))
    current->markLost();
  return current;
}

std::shared_ptr<DeviceSession> Device::lastSession() {
  std::lock_guard lock(mutex);
  return current;
}

} // namespace nn::runtime
