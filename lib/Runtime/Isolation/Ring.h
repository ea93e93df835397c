// A burst's transport: two single-producer rings in shared memory.
#ifndef NN_RUNTIME_ISOLATION_RING_H
#define NN_RUNTIME_ISOLATION_RING_H

#include "Runtime/Platform/Futex.h"
#include "Socket.h"

#include <array>

namespace nn::runtime {

constexpr uint32_t ringWords = 1024;

/// A packet is its size in words, itself included, and then its contents. The
/// other process can write anything here at any time.
struct Ring {
  /// Counts the words ever published.
  alignas(64) Futex published;
  std::atomic<uint32_t> isClosed;
  /// The receiver's number while it sleeps, and otherwise zero.
  std::atomic<uint32_t> sleeper;
  alignas(64) std::array<std::atomic<uint64_t>, ringWords> words;
};

struct BurstRings {
  Ring requests, results;
};

/// Each request has one reply, and waits for it. So a ring holds at most one
/// packet, and a sender never blocks.
class RingSender {
public:
  explicit RingSender(Ring &ring) : ring(ring) {}

  static bool fits(Words packet) { return packet.size() < ringWords; }
  void send(Words packet);
  /// The last that it sends. It wakes the receiver.
  void close();

private:
  void publish();

  Ring &ring;
  uint32_t position = 0;
};

class RingReceiver {
public:
  RingReceiver(Ring &ring, uint64_t pollNanoseconds)
      : ring(ring), pollNanoseconds(pollNanoseconds) {}

  /// Polls, then sleeps. `packet` is a private copy that lasts until the next
  /// call. Whatever is published is consumed, so a malformed packet leaves
  /// nothing behind. A dead sender cannot close its ring, so `peer`, if there
  /// is one, is watched too.
  Delivery receive(Words &packet, int64_t deadline, const Socket *peer);

private:
  bool hasNews() const { return ring.published != position || ring.isClosed; }
  bool poll() const;

  Ring &ring;
  SharedSleeper sleeper;
  uint64_t pollNanoseconds;
  uint32_t position = 0;
  std::array<uint64_t, ringWords> inbox{};
};

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_RING_H
