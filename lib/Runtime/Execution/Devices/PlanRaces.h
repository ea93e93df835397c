#ifndef NN_RUNTIME_EXECUTION_DEVICES_PLANRACES_H
#define NN_RUNTIME_EXECUTION_DEVICES_PLANRACES_H

#include "PlanRace.h"
#include "Runtime/Device/ProgramCache.h"
#include "Runtime/Execution/Tensors.h"

namespace nn::runtime {

class DeviceCompilation;

/// A compilation's races: one for each entry and each rough size of its inputs
/// and state, since a device may win only at some. The cache keeps them.
class PlanRaces {
public:
  PlanRaces(const DeviceCompilation &compilation, size_t entryCount)
      : compilation(compilation), entries(entryCount) {}

  /// For the run that is about to begin, once its devices have started.
  PlanRace &find(const Tensors &tensors);
  void add(PlanRace &race, uint32_t plan, double time, double checkTime) const;

private:
  struct Known : PlanRace {
    uint64_t sizes = 0;
    ProgramCache::Key key{};
  };

  struct OfEntry {
    std::atomic<uint32_t> count = 0;
    /// Further sizes share the last.
    std::array<Known, 32> races;
  };

  void begin(Known &race, const Entry &entry) const;
  uint64_t hashSetting(uint64_t hash) const;

  const DeviceCompilation &compilation;
  ForkSafeMutex mutex;
  std::vector<OfEntry> entries;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_PLANRACES_H
