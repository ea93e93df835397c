#ifndef NN_RUNTIME_EXECUTION_THREADGOVERNOR_H
#define NN_RUNTIME_EXECUTION_THREADGOVERNOR_H

#include <array>
#include <cstdint>

namespace nn::runtime {

/// Decides whether a step uses the pool's threads. How long a hand-off takes
/// depends on where the cores lie and what else they do, so a short step can be
/// faster alone. Now and then it times a few runs each way, and keeps the
/// faster.
class ThreadGovernor {
public:
  /// For the next run, whose inputs have this many bytes.
  bool sharesWork(uint64_t inputBytes);
  /// Whether that run's time is wanted.
  bool isTiming() const { return runsUntilTrial == 0; }
  void record(int64_t nanoseconds);
  /// In its place, if the run had nothing to share: both ways are then the
  /// same.
  void skipTrial() { runsUntilTrial = runsBetweenTrials; }

private:
  static constexpr int firstRuns = 32, runsBetweenTrials = 1024;

  /// One way's part of a trial.
  struct Sample {
    /// Time for the workers to wake, and the data to reach their caches.
    int64_t warmUp = 0;
    int runs = 0;
    std::array<int64_t, 5> times{};
  };

  uint64_t bytes = 0;
  int runsUntilTrial = firstRuns;
  bool shares = true, triesOther = false;
  /// Of the way in use, and of the other.
  std::array<Sample, 2> samples{};
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_THREADGOVERNOR_H
