#include "Runtime/Platform/SharedMemory.h"

#include "Runtime/Support/Error.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>

namespace nn::runtime {

nn_status SharedMemory::create(uint64_t bytes, FileDescriptor &file) {
  NN_TRY(makeMemoryFile("nn-shared", bytes, file));
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
  return map(file);
}

nn_status SharedMemory::map(const FileDescriptor &file) {
  int seals = fcntl(file.get(), F_GET_SEALS);
  std::optional<FileStatus> status = getFileStatus(file.get());
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || !status)
    return fail(NN_DEVICE_FAILED,
                "the shared memory is missing, or not sealed");
  Mapping mapped = mapShared(file.get(), 0, status->bytes, /*isWritable=*/true);
  if (!mapped)
    return fail(NN_OUT_OF_MEMORY, "cannot map shared memory: %s",
                std::strerror(errno));
  mapping = std::move(mapped);
  length = status->bytes;
  return NN_OK;
}

} // namespace nn::runtime
