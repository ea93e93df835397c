#include "ThreadGovernor.h"

#include "nn/Runtime/Platform/Clock.h"
#include <algorithm>

namespace nn::runtime {

/// In a longer step the hand-offs are a small part, and a trial would cost
/// much.
constexpr int64_t longestTriedRun = millisecond;
constexpr int64_t warmUpTime = millisecond / 4;

bool ThreadGovernor::sharesWork(uint64_t inputBytes) {
  if (inputBytes != bytes) {
    *this = {};
    bytes = inputBytes;
  }
  if (runsUntilTrial > 0)
    --runsUntilTrial;
  return shares != triesOther;
}

void ThreadGovernor::record(int64_t nanoseconds) {
  Sample &sample = samples[triesOther];
  if (sample.warmUp < warmUpTime) {
    sample.warmUp += nanoseconds;
    return;
  }
  sample.times[sample.runs] = nanoseconds;
  if (++sample.runs < std::ssize(sample.times))
    return;
  // An insertion sort, since the library's takes kilobytes of code.
  for (size_t next = 1; next < sample.times.size(); ++next)
    for (size_t at = next; at > 0 && sample.times[at - 1] > sample.times[at];
         --at)
      std::swap(sample.times[at - 1], sample.times[at]);
  auto median = [](const Sample &each) {
    return each.times[each.times.size() / 2];
  };
  if (!triesOther && (!shares || median(sample) <= longestTriedRun)) {
    triesOther = true;
    return;
  }
  // A noisy trial could stop threads that help, so a change is soon tried
  // again.
  bool changes = triesOther && median(samples[1]) < median(samples[0]);
  runsUntilTrial = changes ? firstRuns : runsBetweenTrials;
  shares = shares != changes;
  triesOther = false;
  samples = {};
}

} // namespace nn::runtime
