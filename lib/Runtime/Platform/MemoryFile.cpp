#include "nn/Runtime/Platform/MemoryFile.h"

#include "Runtime/Support/Error.h"
#include "SystemFiles.h"

#include <cerrno>
#include <cstring>

namespace nn::runtime {

static nn_status cannotHold(uint64_t bytes, int error) {
  return fail(NN_OUT_OF_MEMORY,
              "cannot make %" PRIu64 " bytes of shared memory: %s", bytes,
              std::strerror(error));
}

static nn_status makeFile(const char *name, uint64_t bytes, FileUse use,
                          FileDescriptor &file) {
  if (!isWithinFileSizeLimit(bytes))
    return cannotHold(bytes, EFBIG);
  file = createMemoryFile(name, use);
  return file && file.resize(bytes) ? NN_OK : cannotHold(bytes, errno);
}

nn_status makeMemoryFile(const char *name, uint64_t bytes,
                         FileDescriptor &file) {
  return makeFile(name, bytes, FileUse::Data, file);
}

nn_status makeMemoryFile(const char *name, Bytes code, FileDescriptor &file,
                         bool isProgram) {
  NN_TRY(makeFile(name, code.size(),
                  isProgram ? FileUse::Program : FileUse::Library, file));
  return file.writeAt(0, code) && finishCodeFile(file)
             ? NN_OK
             : cannotHold(code.size(), errno);
}

nn_status replaceWithMemoryFile(const char *name, FileDescriptor &file) {
  std::optional<FileStatus> before = getFileStatus(file.get());
  if (!canLoadCopies || !before || !isWithinFileSizeLimit(before->bytes))
    return NN_OK;
  FileDescriptor copy;
  NN_TRY(makeFile(name, before->bytes, FileUse::Library, copy));
  for (uint64_t done = 0; done < before->bytes;) {
    int64_t moved = copyPart(copy, file, done, before->bytes - done);
    if (moved < 0)
      return fail(NN_FAILED, "%s", std::strerror(errno));
    if (moved == 0)
      return fail(NN_BAD_MODEL, "the file shrank while it was read");
    done += moved;
  }
  std::optional<FileStatus> after = getFileStatus(file.get());
  if (!after || after->modificationTime != before->modificationTime)
    return fail(NN_BAD_MODEL, "the file changed while it was read");
  file = std::move(copy);
  return finishCodeFile(file) ? NN_OK : cannotHold(before->bytes, errno);
}

} // namespace nn::runtime
