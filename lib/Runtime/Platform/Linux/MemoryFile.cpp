#include "nn/Runtime/Platform/MemoryFile.h"

#include "Retry.h"
#include "Runtime/Support/Error.h"

#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace nn::runtime {

static nn_status cannotHold(uint64_t bytes, int error) {
  return fail(NN_OUT_OF_MEMORY,
              "cannot make %" PRIu64 " bytes of shared memory: %s", bytes,
              std::strerror(error));
}

nn_status makeMemoryFile(const char *name, uint64_t bytes, FileDescriptor &file,
                         bool isProgram) {
  if (!isWithinFileSizeLimit(bytes))
    return cannotHold(bytes, EFBIG);
  // Linux may ask for MFD_EXEC since 6.3, and refused it before.
  constexpr unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING, executable = 0x10;
  int descriptor = memfd_create(name, flags | (isProgram ? executable : 0));
  if (descriptor < 0 && errno == EINVAL)
    descriptor = memfd_create(name, flags);
  if (descriptor < 0)
    return cannotHold(bytes, errno);
  file = FileDescriptor(descriptor);
  return file.resize(bytes) ? NN_OK : cannotHold(bytes, errno);
}

nn_status makeMemoryFile(const char *name, Bytes contents, FileDescriptor &file,
                         bool isProgram) {
  NN_TRY(makeMemoryFile(name, contents.size(), file, isProgram));
  return file.writeAt(0, contents) ? NN_OK : cannotHold(contents.size(), errno);
}

nn_status replaceWithMemoryFile(const char *name, FileDescriptor &file) {
  std::optional<FileStatus> before = getFileStatus(file.get());
  if (!before || !isWithinFileSizeLimit(before->bytes))
    return NN_OK;
  FileDescriptor copy;
  NN_TRY(makeMemoryFile(name, before->bytes, copy));
  for (off_t done = 0, all = before->bytes; done < all;) {
    ssize_t moved = retry(sendfile, copy.get(), file.get(), &done, all - done);
    if (moved < 0)
      return fail(NN_FAILED, "%s", std::strerror(errno));
    if (moved == 0)
      return fail(NN_BAD_MODEL, "the file shrank while it was read");
  }
  std::optional<FileStatus> after = getFileStatus(file.get());
  if (!after || after->modificationTime != before->modificationTime)
    return fail(NN_BAD_MODEL, "the file changed while it was read");
  file = std::move(copy);
  return NN_OK;
}

std::string pathOfMemoryFile(const FileDescriptor &file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

} // namespace nn::runtime
