// What keeps the runtime going in the child of a fork, where the parent's other
// threads have vanished in the middle of their work.
#ifndef NN_RUNTIME_PLATFORM_FORK_H
#define NN_RUNTIME_PLATFORM_FORK_H

#include <atomic>
#include <cstdint>

namespace nn::runtime {

/// One in the program's first process, and one more in the child of each fork.
uint32_t processGeneration();

void callInChildOfEachFork(void (*function)());

/// A mutex that a fork's child finds free. What it guards must be usable at
/// every point of a change.
class ForkSafeMutex {
public:
  void lock() {
    uint32_t own = processGeneration();
    while (holder.exchange(own) == own)
      holder.wait(own);
  }
  void unlock() {
    holder = 0;
    holder.notify_all();
  }

private:
  std::atomic<uint32_t> holder = 0;
};

/// A fork waits until there is none of these. They do not exclude each other.
class ForkGuard {
public:
  ForkGuard();
  ~ForkGuard();
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
};

/// Counts the threads that are inside some code, such as a driver, so that a
/// fork's child knows whether it has inherited that code's locks.
class ActiveCalls {
public:
  class Scope {
  public:
    explicit Scope(ActiveCalls &activeCalls) : activeCalls(activeCalls) {
      uint64_t seen = activeCalls.state;
      do
        isCounted = !isLeftOver(seen);
      while (isCounted && !activeCalls.state.compare_exchange_weak(
                              seen, uint64_t(processGeneration()) << 32 |
                                        (uint32_t(seen) + 1)));
    }
    ~Scope() { activeCalls.state -= isCounted; }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

  private:
    ActiveCalls &activeCalls;
    bool isCounted;
  };

  /// Once true, it stays so.
  bool wasCutByFork() const { return isLeftOver(state); }

private:
  static bool isLeftOver(uint64_t seen) {
    return uint32_t(seen) > 0 && seen >> 32 != processGeneration();
  }

  std::atomic<uint64_t> state = 0; ///< Their generation, then their count.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_FORK_H
