#include "Hash.h"

#include <bit>
#include <cstring>

uint64_t nn::runtime::hashBytes(const void *data, uint64_t bytes,
                                uint64_t seed) {
  constexpr uint64_t p1 = 0x9e3779b185ebca87, p2 = 0xc2b2ae3d27d4eb4f,
                     p3 = 0x165667b19e3779f9, p4 = 0x85ebca77c2b2ae63,
                     p5 = 0x27d4eb2f165667c5;
  const auto *at = static_cast<const uint8_t *>(data), *end = at + bytes;
  auto take = [&](size_t count) {
    uint64_t word = 0;
    std::memcpy(&word, at, count);
    at += count;
    return word;
  };
  auto mix = [](uint64_t lane, uint64_t word) {
    return std::rotl(lane + word * p2, 31) * p1;
  };
  uint64_t hash = seed + p5;
  if (bytes >= 32) {
    uint64_t lanes[] = {seed + p1 + p2, seed + p2, seed, seed - p1};
    while (end - at >= 32)
      for (uint64_t &lane : lanes)
        lane = mix(lane, take(8));
    hash = std::rotl(lanes[0], 1) + std::rotl(lanes[1], 7) +
           std::rotl(lanes[2], 12) + std::rotl(lanes[3], 18);
    for (uint64_t lane : lanes)
      hash = (hash ^ mix(0, lane)) * p1 + p4;
  }
  hash += bytes;
  while (end - at >= 8)
    hash = std::rotl(hash ^ mix(0, take(8)), 27) * p1 + p4;
  if (end - at >= 4)
    hash = std::rotl(hash ^ take(4) * p1, 23) * p2 + p3;
  while (at < end)
    hash = std::rotl(hash ^ take(1) * p5, 11) * p1;
  hash = (hash ^ hash >> 33) * p2;
  hash = (hash ^ hash >> 29) * p3;
  return hash ^ hash >> 32;
}
