#include "Profile.h"

#include <algorithm>
#include <chrono>

namespace nn::run {

constexpr int kSums = 12, kRounds = 1 << 16;

/// Returns the number of operations.
template <int lanes>
[[gnu::always_inline]] static inline double multiplyAndAdd() {
  using Vector [[gnu::vector_size(4 * lanes)]] = float;
  static volatile float opaque = 0.5F;
  Vector factor = Vector{} + opaque, sums[kSums];
  for (Vector &sum : sums)
    sum = Vector{} + opaque;
  for (int round = 0; round < kRounds; ++round)
#pragma unroll
    for (Vector &sum : sums)
      sum = sum * factor + factor;
  for (Vector &sum : sums)
    for (int lane = 0; lane < lanes; ++lane)
      opaque = sum[lane] / 2;
  return 2.0 * lanes * kSums * kRounds;
}

#if defined(__x86_64__)
[[gnu::target("avx512f")]] static double work() { return multiplyAndAdd<16>(); }
[[gnu::target("fma")]] static double work() { return multiplyAndAdd<8>(); }
[[gnu::target("default")]]
#endif
static double work() {
  return multiplyAndAdd<4>();
}

double measurePeak(uint32_t threads) {
  double best = 0;
  for (int attempt = 0; attempt < 100; ++attempt) {
    auto start = std::chrono::steady_clock::now();
    double operations = work();
    std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    best = std::max(best, operations / elapsed.count());
  }
  return best * threads;
}

} // namespace nn::run
