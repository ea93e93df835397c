#include "MemoryFile.h"

#include "Error.h"

#include <cstring>
#include <sys/mman.h>
#include <sys/resource.h>

namespace nn::runtime {

bool isWithinFileSizeLimit(uint64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return bytes <= limit.rlim_cur;
}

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
  return ftruncate(file.get(), bytes) == 0 ? NN_OK : cannotHold(bytes, errno);
}

nn_status makeMemoryFile(const char *name, Bytes contents, FileDescriptor &file,
                         bool isProgram) {
  NN_TRY(makeMemoryFile(name, contents.size(), file, isProgram));
  return file.writeAt(0, contents) ? NN_OK : cannotHold(contents.size(), errno);
}

} // namespace nn::runtime
