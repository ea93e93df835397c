#ifndef NN_RUNTIME_DEVICE_PROGRAMCACHE_H
#define NN_RUNTIME_DEVICE_PROGRAMCACHE_H

#include "DriverConnection.h"

#include <array>

namespace nn::runtime {

/// Keeps what drivers made of steps. It is abstract, so that only a program
/// that asks for a cache links one. Trouble is never an error: it is a miss.
class ProgramCache {
public:
  using Key = std::array<uint8_t, 32>;

  virtual ~ProgramCache() = default;

  virtual Key keyOf(const nn_driver_payload &payload,
                    const DriverIdentity &driver,
                    std::span<const char *const> options) const = 0;
  /// `position` counts the plan's device steps. Empty on a miss.
  virtual std::vector<std::byte> read(const Key &key,
                                      uint32_t position) const = 0;
  virtual bool write(const Key &key, uint32_t position, Bytes saved) const = 0;
  /// Deletes the least recently used entries, until the rest fit.
  virtual void trim(uint64_t mostBytes) const = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_PROGRAMCACHE_H
