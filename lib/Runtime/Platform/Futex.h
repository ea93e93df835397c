// Sleeping until a word changes. A wait may also end for no reason.

#ifndef NN_RUNTIME_PLATFORM_FUTEX_H
#define NN_RUNTIME_PLATFORM_FUTEX_H

#include <atomic>
#include <cstdint>

namespace nn::runtime {

using Futex = std::atomic<uint32_t>;

/// Sleeps, unless the word has another value by now.
void futexWait(Futex &word, uint32_t value);
/// Wakes one sleeper.
void futexWake(Futex &word);
void futexWakeAll(Futex &word);

/// The same, for a word in memory that processes share.
void sharedFutexWait(Futex &word, uint32_t value, int64_t nanoseconds);
void sharedFutexWake(Futex &word);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_FUTEX_H
