#ifndef NN_RUNTIME_PLATFORM_CLOCK_H
#define NN_RUNTIME_PLATFORM_CLOCK_H

#include <cstdint>
#include <numeric>

namespace nn::runtime {

constexpr int64_t millisecond = 1'000'000, second = 1000 * millisecond;
/// The deadline of work that has none.
constexpr int64_t never = INT64_MAX;

/// Nanoseconds by CLOCK_MONOTONIC, which all processes share.
int64_t now();

/// A timeout of zero is none.
inline int64_t deadlineAfter(uint64_t timeout) {
  return timeout == 0 || timeout > never / 2 ? never : now() + int64_t(timeout);
}

/// The second half of the time is for the CPU, should it have to take over.
inline int64_t halfwayTo(int64_t deadline) {
  return deadline == never ? never : std::midpoint(now(), deadline);
}

inline bool hasPassed(int64_t deadline) {
  return deadline != never && now() >= deadline;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_CLOCK_H
