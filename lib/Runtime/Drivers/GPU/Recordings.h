#ifndef NN_RUNTIME_DRIVERS_GPU_RECORDINGS_H
#define NN_RUNTIME_DRIVERS_GPU_RECORDINGS_H

#include "Gpu.h"

#include <algorithm>
#include <list>

namespace nn::runtime {

/// A step's launches, recorded for its latest calls. A recording holds its
/// addresses, and each execution has its own, or two sets if there is state.
template <typename Recording>
class Recordings {
public:
  /// Null if there is none.
  Recording *find(const GpuCall &call) {
    auto known = std::ranges::find(entries, call, &Entry::call);
    if (known == entries.end())
      return nullptr;
    entries.splice(entries.begin(), entries, known);
    return &known->recording;
  }

  Recording *add(const GpuCall &call, Recording recording) {
    constexpr size_t most = 16;
    if (entries.size() == most)
      entries.pop_back();
    entries.push_front({call, std::move(recording)});
    return &entries.front().recording;
  }

  void clear() { entries.clear(); }

private:
  struct Entry {
    GpuCall call;
    Recording recording;
  };

  /// The last one used comes first.
  std::list<Entry> entries;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_GPU_RECORDINGS_H
