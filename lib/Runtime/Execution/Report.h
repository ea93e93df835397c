#ifndef NN_RUNTIME_EXECUTION_REPORT_H
#define NN_RUNTIME_EXECUTION_REPORT_H

#include "Runtime/Support/Error.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

namespace nn::runtime {

/// Where the steps of a run ran, and why. Recording allocates nothing.
class Report {
public:
  struct Entry {
    const char *ranOn = "";
    nn_status firstFailure = NN_OK;
    nn_transport transport = NN_TRANSPORT_DIRECT;
    bool isChecked = false;
    const char *cause = ""; ///< A literal, or the step's `Text`.
  };

  explicit Report(size_t stepCount) : entries(stepCount), texts(stepCount) {}

  nn_fallback fallback() const { return highestRung; }
  const Entry &step(uint32_t index) const { return entries[index]; }

  void reset() {
    highestRung = NN_FALLBACK_NONE;
    timing = {};
    for (Entry &entry : entries) {
      entry.ranOn = "";
      entry.firstFailure = NN_OK;
      entry.transport = NN_TRANSPORT_DIRECT;
      entry.isChecked = false;
      entry.cause = "";
    }
  }

  void climbTo(nn_fallback rung) { highestRung = std::max(highestRung, rung); }
  void setRanOn(uint32_t step, const char *device) {
    entries[step].ranOn = device;
  }
  void setRoute(uint32_t step, nn_transport transport, bool isChecked) {
    entries[step].transport = transport;
    entries[step].isChecked = isChecked;
  }

  /// These two are the first that is known of the step. They copy no text, so
  /// that doing without a device costs next to nothing.
  void markQuarantined(uint32_t step) {
    highestRung = NN_FALLBACK_STEP;
    entries[step].firstFailure = NN_DEVICE_UNAVAILABLE;
    entries[step].cause = "the device is quarantined after repeated failures";
  }
  void markSwitchedOff(uint32_t step) {
    entries[step].cause = "the device is switched off";
  }

  /// Adds to what is known of the step already.
  void addCause(uint32_t step, const char *cause) {
    char *text = texts[step].data();
    size_t length = std::strlen(entries[step].cause);
    std::memmove(text, std::exchange(entries[step].cause, text), length);
    std::snprintf(text + length, sizeof(Text) - length, "%s%s",
                  length ? "; then " : "", cause);
  }

  void addFailure(uint32_t step, nn_status status, const char *cause) {
    if (entries[step].firstFailure == NN_OK)
      entries[step].firstFailure = status;
    addCause(step, cause);
  }

  nn_timing timing{};

private:
  using Text = std::array<char, errorCapacity / 2>;

  nn_fallback highestRung = NN_FALLBACK_NONE;
  std::vector<Entry> entries;
  std::vector<Text> texts;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_REPORT_H
