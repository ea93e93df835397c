#include "WeightsFile.h"

#include "Error.h"
#include "FileDescriptor.h"

#include <bit>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/mman.h>
#include <sys/stat.h>

namespace nn::runtime {

/// XXH64 with seed 0, which keeps up with the page cache. The runtime links no
/// library that has it.
static uint64_t hashWeights(const uint8_t *at, uint64_t bytes) {
  constexpr uint64_t p1 = 0x9e3779b185ebca87, p2 = 0xc2b2ae3d27d4eb4f,
                     p3 = 0x165667b19e3779f9, p4 = 0x85ebca77c2b2ae63,
                     p5 = 0x27d4eb2f165667c5;
  const uint8_t *end = at + bytes;
  auto take = [&](size_t count) {
    uint64_t word = 0;
    std::memcpy(&word, at, count);
    at += count;
    return word;
  };
  auto mix = [](uint64_t lane, uint64_t word) {
    return std::rotl(lane + word * p2, 31) * p1;
  };
  uint64_t hash = p5;
  if (bytes >= 32) {
    uint64_t lanes[] = {p1 + p2, p2, 0, -p1};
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

static nn_status mapChecked(const nn_model &header, const char *path,
                            std::shared_ptr<const void> &weights) {
  FileDescriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts;
  if (!file || fstat(file.get(), &facts) != 0)
    return fail(NN_INVALID_ARGUMENT, "%s", std::strerror(errno));
  uint64_t bytes = facts.st_size;
  if (bytes != header.weight_bytes)
    return fail(NN_BAD_MODEL, "it has %" PRIu64 " bytes, not %" PRIu64, bytes,
                header.weight_bytes);
  // No mapping can be empty.
  size_t length = bytes ? bytes : 1;
  void *data = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED)
    return fail(NN_OUT_OF_MEMORY, "%s", std::strerror(errno));
  std::shared_ptr<void> mapping(
      data, [length](void *start) { munmap(start, length); });
  if (hashWeights(static_cast<uint8_t *>(data), bytes) !=
      header.weights_checksum)
    return fail(NN_BAD_MODEL, "its checksum is wrong, so it is damaged or "
                              "comes from another compile");
  weights = std::move(mapping);
  return NN_OK;
}

nn_status mapWeights(const nn_model &header, const char *path,
                     std::shared_ptr<const void> &weights) {
  if (nn_status status = mapChecked(header, path, weights))
    return fail(status, "cannot take the weights of model '%s' from '%s': %s",
                header.name, path, nn_last_error());
  return NN_OK;
}

nn_status mapWeightsBeside(const nn_model &header, const char *neighbour,
                           std::shared_ptr<const void> &weights) {
  char resolved[PATH_MAX];
  if (!realpath(neighbour, resolved))
    return fail(NN_FAILED, "cannot find the folder of '%s': %s", neighbour,
                std::strerror(errno));
  std::string path(resolved, std::strrchr(resolved, '/') + 1);
  return mapWeights(header, (path + header.weights_file).c_str(), weights);
}

} // namespace nn::runtime
