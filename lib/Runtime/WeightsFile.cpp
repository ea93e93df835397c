#include "WeightsFile.h"

#include "Error.h"
#include "FileDescriptor.h"
#include "Hash.h"
#include "nn/Runtime/weights_file.h"

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/mman.h>
#include <sys/stat.h>

namespace nn::runtime {

static nn_status readChecked(const nn_model &header, const char *path,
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
  void *data = mmap(nullptr, length, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED)
    return fail(NN_OUT_OF_MEMORY, "%s", std::strerror(errno));
  std::shared_ptr<void> copy(data,
                             [length](void *start) { munmap(start, length); });
  madvise(data, length, MADV_HUGEPAGE);
  if (!file.readAt(0, {static_cast<std::byte *>(data), bytes}))
    return fail(NN_BAD_MODEL, "it cannot be read to its end");
  if (hashBytes(data, bytes) != header.weights_checksum)
    return fail(NN_BAD_MODEL, "its checksum is wrong, so it is damaged or "
                              "comes from another compile");
  mprotect(data, length, PROT_READ);
  weights = std::move(copy);
  return NN_OK;
}

nn_status readWeights(const nn_model &header, const char *path,
                      std::shared_ptr<const void> &weights) {
  char suffix[18];
  std::snprintf(suffix, sizeof suffix, NN_PENDING_WEIGHTS_SUFFIX,
                static_cast<unsigned long long>(header.weights_checksum));
  // In this order, the compiler's last rename cannot slip between the two.
  if (readChecked(header, (std::string(path) + suffix).c_str(), weights) ==
      NN_OK)
    return NN_OK;
  if (nn_status status = readChecked(header, path, weights))
    return fail(status, "cannot take the weights of model '%s' from '%s': %s",
                header.name, path, nn_last_error());
  return NN_OK;
}

nn_status readWeightsBeside(const nn_model &header, const char *neighbour,
                            std::shared_ptr<const void> &weights) {
  char resolved[PATH_MAX];
  if (!realpath(neighbour, resolved))
    return fail(NN_FAILED, "cannot find the folder of '%s': %s", neighbour,
                std::strerror(errno));
  std::string path(resolved, std::strrchr(resolved, '/') + 1);
  return readWeights(header, (path + header.weights_file).c_str(), weights);
}

} // namespace nn::runtime
