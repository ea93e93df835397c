// Sleeping until a word changes. A wait may also end for no reason.

#ifndef NN_RUNTIME_PLATFORM_FUTEX_H
#define NN_RUNTIME_PLATFORM_FUTEX_H

#include <atomic>
#include <cstdint>

namespace nn::runtime {

using Futex = std::atomic<uint32_t>;

/// Sleeps, unless the word has another value by now.
void futexWait(Futex &word, uint32_t value);
void futexWaitFor(Futex &word, uint32_t value, int64_t nanoseconds);
/// Wakes one sleeper.
void futexWake(Futex &word);
void futexWakeAll(Futex &word);

/// The same, for one thread at a time on a word in memory that processes share.
class SharedSleeper {
public:
  SharedSleeper();
  ~SharedSleeper(); // NOLINT(performance-trivially-destructible)
  SharedSleeper(const SharedSleeper &) = delete;
  SharedSleeper &operator=(const SharedSleeper &) = delete;

  void wait(Futex &word, uint32_t value, int64_t nanoseconds) const;
  static void wake(Futex &word, uint32_t sleeper);

  /// What `wake` needs to know of it. It is not zero.
  uint32_t number = 1;

private:
  [[maybe_unused]] void *event = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_FUTEX_H
