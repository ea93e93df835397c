#ifndef NN_RUNTIME_EXECUTION_STEPCURSOR_H
#define NN_RUNTIME_EXECUTION_STEPCURSOR_H

#include "Compilation.h"

#include <optional>

namespace nn::runtime {

struct Launch {
  uint32_t step;
  bool onDevice;
};

/// Walks an entry's steps once, and says where each step is to run.
class StepCursor {
public:
  enum class Placement { AsPlanned, AllOnCpu };

  StepCursor(const Compilation &compilation, const Entry &entry,
             Placement placement)
      : compilation(compilation), placement(placement),
        upcoming(entry.first_step), end(entry.endStep()) {}

  /// Nothing once the schedule has ended.
  std::optional<Launch> next() {
    if (upcoming == end)
      return std::nullopt;
    current = upcoming++;
    return Launch{current, placement == Placement::AsPlanned &&
                               compilation.usesDevice(current)};
  }

  /// The step that `next` last yielded, on the CPU. Later steps do not move.
  Launch fallback() const { return {current, false}; }

private:
  const Compilation &compilation;
  Placement placement;
  uint32_t current = 0, upcoming, end;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_STEPCURSOR_H
