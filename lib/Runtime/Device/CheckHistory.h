#ifndef NN_RUNTIME_DEVICE_CHECKHISTORY_H
#define NN_RUNTIME_DEVICE_CHECKHISTORY_H

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace nn::runtime {

/// The evidence that a step is right in one session. Inputs and shapes are
/// known by their hashes. Threads share it.
class CheckHistory {
public:
  /// A device that is wrong on one input in five gets this far less than once
  /// in a million times.
  static constexpr uint32_t inputsNeeded = 64;
  /// Before an input that has matched is believed to match again.
  static constexpr uint32_t matchesForRepeats = 32;

  bool isProven() const { return distinctInputs >= inputsNeeded; }
  /// Another size may take another path through the driver.
  bool covers(uint64_t shapes, uint64_t bytes) const {
    return bytes / 2 <= largestBytes &&
           (distinctShapes >= inputsNeeded || hasMatchedWith(shapes));
  }
  bool acceptsRepeats() const { return matches >= matchesForRepeats; }
  bool hasMatchedOn(uint64_t input) const {
    return std::find(recentInputs.begin(), recentInputs.end(), input) !=
           recentInputs.end();
  }

  void addShapes(uint64_t shapes, uint64_t bytes) {
    largestBytes = std::max<uint64_t>(largestBytes, bytes);
    if (distinctShapes < inputsNeeded && !hasMatchedWith(shapes))
      knownShapes[distinctShapes++ % inputsNeeded] = shapes;
  }
  void addMatch(uint64_t input, bool isInformative) {
    if (!acceptsRepeats())
      ++matches;
    remember(input);
    uint64_t bit = uint64_t(1) << input % 64;
    if (isInformative && !(seen[input / 64 % seen.size()].fetch_or(bit) & bit))
      ++distinctInputs;
  }
  /// Another name for an input that has matched.
  void remember(uint64_t input) {
    if (!hasMatchedOn(input))
      recentInputs[remembered++ % recentInputs.size()] = input;
  }
  void startAgain() {
    distinctInputs = matches = 0;
    std::ranges::fill(seen, 0);
    std::ranges::fill(recentInputs, 0);
  }

private:
  bool hasMatchedWith(uint64_t shapes) const {
    return std::find(knownShapes.begin(), knownShapes.end(), shapes) !=
           knownShapes.end();
  }

  std::atomic<uint32_t> distinctInputs = 0, matches = 0, remembered = 0;
  std::atomic<uint32_t> distinctShapes = 0;
  std::array<std::atomic<uint64_t>, inputsNeeded> knownShapes{};
  std::atomic<uint64_t> largestBytes = 0;
  /// A bit for each input. A collision only asks for one more.
  std::array<std::atomic<uint64_t>, 8> seen{};
  std::array<std::atomic<uint64_t>, 4 * inputsNeeded> recentInputs{};
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_CHECKHISTORY_H
