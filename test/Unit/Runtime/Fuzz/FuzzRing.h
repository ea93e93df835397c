#ifndef NN_TEST_FUZZRING_H
#define NN_TEST_FUZZRING_H

#include "Runtime/Isolation/Ring.h"

#include <cstring>

/// Takes `data` as all that a hostile sender wrote to a ring: the count of
/// published words, and then the words. Gives the packet in memory of its exact
/// size, so that AddressSanitizer sees an overrun.
inline std::vector<uint64_t> receiveFuzzed(const uint8_t *data, size_t size) {
  using namespace nn::runtime;
  Ring ring{};
  uint64_t word = 0;
  for (size_t i = 0; i < size / sizeof word && i <= ringWords; ++i) {
    std::memcpy(&word, data + i * sizeof word, sizeof word);
    if (i == 0)
      ring.published = word;
    else
      ring.words[i - 1] = word;
  }
  Words packet;
  RingReceiver receiver(ring, 0);
  receiver.receive(packet, /*deadline=*/0, nullptr);
  return {packet.begin(), packet.end()};
}

#endif // NN_TEST_FUZZRING_H
