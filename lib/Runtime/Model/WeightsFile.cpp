#include "WeightsFile.h"

#include "Hash.h"
#include "Runtime/Support/Error.h"
#include "Runtime/Support/Text.h"
#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/weights_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace nn::runtime {

static nn_status readChecked(const nn_model &header, const char *path,
                             Mapping &weights) {
  auto file = FileDescriptor::openToRead(path);
  std::optional<FileStatus> status =
      file ? getFileStatus(file.get()) : std::nullopt;
  if (!status)
    return fail(NN_INVALID_ARGUMENT, "%s", std::strerror(errno));
  uint64_t bytes = status->bytes;
  if (bytes != header.weight_bytes)
    return fail(NN_BAD_MODEL, "it has %" PRIu64 " bytes, not %" PRIu64, bytes,
                header.weight_bytes);
  // No mapping can be empty.
  size_t length = std::clamp<uint64_t>(bytes, 1, PTRDIFF_MAX);
  Mapping copy = mapZeros(length);
  if (!copy)
    return fail(NN_OUT_OF_MEMORY, "%s", std::strerror(errno));
  if (!file.readAt(0, {copy.get(), size_t(bytes)}))
    return fail(NN_BAD_MODEL, "it cannot be read to its end");
  if (hashBytes(copy.get(), bytes) != header.weights_checksum)
    return fail(NN_BAD_MODEL, "its checksum is wrong, so it is damaged or "
                              "comes from another compile");
  makeReadOnly(copy, length);
  weights = std::move(copy);
  return NN_OK;
}

nn_status readWeights(const nn_model &header, const char *path,
                      Mapping &weights) {
  Path pending;
  formatText(pending, "%s" NN_PENDING_WEIGHTS_SUFFIX, path,
             static_cast<unsigned long long>(header.weights_checksum));
  // In this order, the compiler's last rename cannot slip between the two.
  if (readChecked(header, pending.data(), weights) == NN_OK)
    return NN_OK;
  if (nn_status status = readChecked(header, path, weights))
    return fail(status, "cannot take the weights of model '%s' from '%s': %s",
                header.name, path, nn_last_error());
  return NN_OK;
}

nn_status readWeightsBeside(const nn_model &header, const char *neighbour,
                            Mapping &weights) {
  Path path;
  if (!resolvePath(neighbour, path))
    return fail(NN_FAILED, "cannot find the folder of '%s': %s", neighbour,
                std::strerror(errno));
  std::strrchr(path.data(), '/')[1] = '\0';
  appendText(path, "%s", header.weights_file);
  return readWeights(header, path.data(), weights);
}

} // namespace nn::runtime
