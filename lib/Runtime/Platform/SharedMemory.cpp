#include "Runtime/Platform/SharedMemory.h"

#include "Runtime/Support/Error.h"
#include "SystemFiles.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <cerrno>
#include <cstring>

namespace nn::runtime {

nn_status SharedMemory::create(uint64_t bytes, FileDescriptor &file) {
  NN_TRY(makeMemoryFile("nn-shared", bytes, file));
  sealSize(file);
  return map(file);
}

nn_status SharedMemory::map(const FileDescriptor &file) {
  std::optional<FileStatus> status = getFileStatus(file.get());
  if (!isSizeSealed(file) || !status)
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
