#include "nn/Runtime/Cache/Sha256.h"

#include <algorithm>
#include <bit>
#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace nn::runtime {

using std::rotr;

/// The fractional parts of the first primes' cube roots.
constexpr uint32_t roundConstants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1,
    0x923f82a4, 0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3,
    0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
    0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147,
    0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
    0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
    0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
    0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208,
    0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

#ifdef __x86_64__
static bool hasShaInstructions() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_SHA;
}

/// Several times quicker, which counts when a model starts from its cache.
[[gnu::target("sha,ssse3")]] static void
compressByInstructions(std::array<uint32_t, 8> &state, const uint8_t *block) {
  auto load = [](const void *at) {
    return _mm_loadu_si128(static_cast<const __m128i *>(at));
  };
  const __m128i toBigEndian =
      _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
  auto [a, b, c, d, e, f, g, h] = state;
  __m128i abef = _mm_set_epi32(a, b, e, f), cdgh = _mm_set_epi32(c, d, g, h);
  __m128i schedule[16];
#pragma unroll
  for (size_t i = 0; i < 16; ++i) {
    if (i < 4) {
      schedule[i] = _mm_shuffle_epi8(load(block + 16 * i), toBigEndian);
    } else {
      __m128i far = _mm_sha256msg1_epu32(schedule[i - 4], schedule[i - 3]);
      __m128i near = _mm_alignr_epi8(schedule[i - 1], schedule[i - 2], 4);
      schedule[i] =
          _mm_sha256msg2_epu32(_mm_add_epi32(far, near), schedule[i - 1]);
    }
    __m128i words = _mm_add_epi32(schedule[i], load(&roundConstants[4 * i]));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, words);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_srli_si128(words, 8));
  }
  auto first = std::bit_cast<std::array<uint32_t, 4>>(abef);
  auto second = std::bit_cast<std::array<uint32_t, 4>>(cdgh);
  state = {a + first[3], b + first[2], c + second[3], d + second[2],
           e + first[1], f + first[0], g + second[1], h + second[0]};
}
#endif

void Sha256::compress() {
#ifdef __x86_64__
  static const bool isAccelerated = hasShaInstructions();
  if (isAccelerated)
    return compressByInstructions(state, block.data());
#endif
  uint32_t schedule[64];
  for (size_t i = 0; i < 16; ++i)
    schedule[i] = uint32_t(block[4 * i]) << 24 | block[4 * i + 1] << 16 |
                  block[4 * i + 2] << 8 | block[4 * i + 3];
  for (size_t i = 16; i < 64; ++i) {
    uint32_t far = schedule[i - 15], near = schedule[i - 2];
    schedule[i] = schedule[i - 16] + schedule[i - 7] +
                  (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3) +
                  (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10);
  }
  std::array<uint32_t, 8> mixed = state;
  for (size_t i = 0; i < 64; ++i) {
    auto [a, b, c, d, e, f, g, h] = mixed;
    uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) +
                     ((e & f) ^ (~e & g)) + roundConstants[i] + schedule[i];
    uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) +
                      ((a & b) ^ (a & c) ^ (b & c));
    mixed = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i)
    state[i] += mixed[i];
}

Sha256 &Sha256::add(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    size_t used = length % block.size();
    size_t taken = std::min(bytes.size(), block.size() - used);
    std::memcpy(&block[used], bytes.data(), taken);
    bytes = bytes.subspan(taken);
    length += taken;
    if (length % block.size() == 0)
      compress();
  }
  return *this;
}

Sha256::Digest Sha256::finish() {
  uint64_t bits = length * 8;
  auto addByte = [&](uint8_t value) {
    add(std::as_bytes(std::span(&value, 1)));
  };
  addByte(0x80);
  while (length % block.size() != block.size() - sizeof bits)
    addByte(0);
  for (int shift = 56; shift >= 0; shift -= 8)
    addByte(bits >> shift);
  Digest digest;
  for (size_t i = 0; i < digest.size(); ++i)
    digest[i] = state[i / 4] >> (24 - 8 * (i % 4));
  return digest;
}

} // namespace nn::runtime
