#ifndef NN_RUN_PROFILE_H
#define NN_RUN_PROFILE_H

#include "nn/Runtime/runtime.h"

#include <string>
#include <vector>

namespace nn::run {

/// The time of each kernel, over some runs of one execution.
class Profile {
public:
  void attach(nn_execution *execution);
  void beginRun();

  /// Each kernel's least time in any run, slowest first. `peak` is in GOP/s.
  std::string table(double peak) const;
  std::string jsonTable() const;
  /// The last run, in the Trace Event Format that Perfetto opens.
  std::string trace(double peak) const;

private:
  struct Event {
    uint32_t step;
    std::string kernel, node;
    int64_t operations, begin, nanoseconds;
  };

  struct Row {
    int64_t nanoseconds = 0, operations = 0, calls = 0;
  };
  /// By kernel and node.
  using Rows = std::vector<std::pair<std::pair<std::string, std::string>, Row>>;

  Rows sortRows() const;

  int64_t lastStart = 0;
  bool isAttached = false;
  std::vector<std::vector<Event>> runs;
};

/// Measures the float32 multiply-adds of that many cores, in GOP/s.
double measurePeak(uint32_t threads);

} // namespace nn::run

#endif // NN_RUN_PROFILE_H
