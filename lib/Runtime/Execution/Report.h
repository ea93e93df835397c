#ifndef NN_RUNTIME_EXECUTION_REPORT_H
#define NN_RUNTIME_EXECUTION_REPORT_H

#include "Runtime/Model/ModelTables.h"
#include "Runtime/Support/Text.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace nn::runtime {

constexpr const char *quarantinedText =
    "the device is quarantined after repeated failures";
constexpr const char *switchedOffText = "the device is switched off";

/// Which plan a run took, where its steps ran, and why. Recording allocates
/// nothing.
class Report {
public:
  struct Entry {
    const char *ranOn = "";
    nn_status firstFailure = NN_OK;
    nn_transport transport = NN_TRANSPORT_DIRECT;
    bool isChecked = false;
    const char *cause = ""; ///< A literal, or the step's `Text`.
  };

  explicit Report(const ModelTables &model) : model(model) {}
  nn_status allocate() {
    NN_TRY(entries.create(model.steps.size()));
    NN_TRY(texts.create(model.steps.size()));
    return absences.create(model.devices.size());
  }

  nn_fallback fallback() const { return highestRung; }
  const Entry &step(uint32_t index) const { return entries[index]; }
  /// Among its entry's.
  uint32_t plan() const { return planIndex; }
  /// Whether a failure or an absence led to that plan.
  bool isPlanAFallback() const { return lacksDevice; }

  void reset() {
    highestRung = NN_FALLBACK_NONE;
    timing = {};
    checkTime = planIndex = 0;
    lacksDevice = false;
    std::ranges::fill(std::exchange(written, {}), Entry());
    std::ranges::fill(absences, nullptr);
  }

  void setPlan(uint32_t index, const Plan &chosen) {
    planIndex = index;
    written = std::span(entries).subspan(chosen.first_step, chosen.step_count);
  }
  /// Says why a better plan could not have the device. The text is not copied,
  /// so that doing without a device costs next to nothing.
  void addAbsence(uint32_t device, const char *cause, bool isFallback) {
    if (!absences[device])
      absences[device] = cause;
    lacksDevice |= isFallback;
    climbTo(isFallback ? NN_FALLBACK_STEP : NN_FALLBACK_NONE);
  }
  /// All of those, as one text.
  const char *describeAbsences() const {
    absenceText[0] = '\0';
    for (size_t device = 0; device < absences.size(); ++device)
      if (absences[device])
        appendText(absenceText, "%s%s: %s", absenceText[0] ? "; " : "",
                   model.devices[device].name, absences[device]);
    return absenceText.data();
  }

  void climbTo(nn_fallback rung) { highestRung = std::max(highestRung, rung); }
  void setRanOn(uint32_t step, const char *device) {
    entries[step].ranOn = device;
  }
  void setRoute(uint32_t step, nn_transport transport, bool isChecked) {
    entries[step].transport = transport;
    entries[step].isChecked = isChecked;
  }

  /// These two are the first that is known of the step, and copy no text.
  void markQuarantined(uint32_t step) {
    highestRung = NN_FALLBACK_STEP;
    entries[step].firstFailure = NN_DEVICE_UNAVAILABLE;
    entries[step].cause = quarantinedText;
  }
  void markSwitchedOff(uint32_t step) { entries[step].cause = switchedOffText; }

  /// Adds to what is known of the step already.
  void addCause(uint32_t step, const char *cause) {
    Text &text = texts[step];
    const char *known = std::exchange(entries[step].cause, text.data());
    std::memmove(text.data(), known, std::strlen(known) + 1);
    appendText(text, "%s%s", text[0] ? "; then " : "", cause);
  }

  void addFailure(uint32_t step, nn_status status, const char *cause) {
    if (entries[step].firstFailure == NN_OK)
      entries[step].firstFailure = status;
    addCause(step, cause);
  }

  nn_timing timing{};
  int64_t checkTime = 0; ///< Spent on comparing steps with the CPU.

private:
  using Text = std::array<char, errorCapacity / 2>;

  const ModelTables &model;
  nn_fallback highestRung = NN_FALLBACK_NONE;
  Array<Entry> entries;
  Array<Text> texts;
  std::span<Entry> written;
  uint32_t planIndex = 0;
  bool lacksDevice = false;
  Array<const char *> absences; ///< By device.
  mutable Text absenceText{};
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_REPORT_H
