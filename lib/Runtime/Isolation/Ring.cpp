#include "Ring.h"

#include "Runtime/Platform/Spin.h"

#include <algorithm>
#include <thread>

namespace nn::runtime {

/// How long a sleeping receiver may take to notice that its peer died.
constexpr int64_t watchInterval = 20 * millisecond;
/// A poll that lasts longer offers its core, since the sender may be waiting
/// for that very one.
constexpr int64_t selfishPollNanoseconds = 2000;

void RingSender::publish() {
  // Both this pair and the receiver's are sequentially consistent, so one side
  // always sees the other.
  ring.published = position;
  if (uint32_t sleeper = ring.sleeper)
    SharedSleeper::wake(ring.published, sleeper);
}

void RingSender::send(Words packet) {
  ring.words[position++ % ringWords].store(packet.size() + 1,
                                           std::memory_order_relaxed);
  for (uint64_t word : packet)
    ring.words[position++ % ringWords].store(word, std::memory_order_relaxed);
  publish();
}

void RingSender::close() {
  ring.isClosed = 1;
  ++position; // The futex must change, or a receiver on its way to sleep would
              // miss this.
  publish();
}

bool RingReceiver::poll() const {
  int64_t start = now();
  for (int64_t waited = 0; !hasNews(); waited = now() - start) {
    if (uint64_t(waited) >= pollNanoseconds)
      return false;
    if (waited > selfishPollNanoseconds)
      std::this_thread::yield();
    else
      relaxCpu();
  }
  return true;
}

Delivery RingReceiver::receive(Words &packet, int64_t deadline,
                               const Socket *peer) {
  for (bool isReady = poll(); !isReady;) {
    int64_t left = std::min(deadline - now(), peer ? watchInterval : never);
    if (left <= 0)
      return Delivery::TimedOut;
    ring.sleeper = sleeper.number;
    if (!hasNews())
      sleeper.wait(ring.published, position, left);
    ring.sleeper = 0;
    isReady = hasNews();
    if (!isReady && peer && peer->waitForHangUp(0))
      return Delivery::Closed;
  }
  uint32_t start = std::exchange(position, ring.published);
  if (ring.isClosed)
    return Delivery::Closed;
  uint32_t count = position - start;
  if (count == 0 || count > ringWords)
    return Delivery::Malformed;
  for (uint32_t i = 0; i < count; ++i)
    inbox[i] =
        ring.words[(start + i) % ringWords].load(std::memory_order_relaxed);
  if (inbox[0] != count)
    return Delivery::Malformed;
  packet = {inbox.data() + 1, count - 1};
  return Delivery::Done;
}

} // namespace nn::runtime
