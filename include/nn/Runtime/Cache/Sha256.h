#ifndef NN_RUNTIME_CACHE_SHA256_H
#define NN_RUNTIME_CACHE_SHA256_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace nn::runtime {

/// FIPS 180-4. The runtime links no library that has it.
class Sha256 {
public:
  using Digest = std::array<uint8_t, 32>;

  Sha256 &add(std::span<const std::byte> bytes);
  Digest finish();

private:
  void compress();

  std::array<uint32_t, 8> state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372,
                                   0xa54ff53a, 0x510e527f, 0x9b05688c,
                                   0x1f83d9ab, 0x5be0cd19};
  std::array<uint8_t, 64> block{};
  uint64_t length = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_CACHE_SHA256_H
