#include "SharedMemory.h"

#include "Error.h"
#include "MemoryFile.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace nn::runtime {

nn_status SharedMemory::create(uint64_t bytes, FileDescriptor &file) {
  NN_TRY(makeMemoryFile("nn-shared", bytes, file));
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
  return map(file);
}

nn_status SharedMemory::map(const FileDescriptor &file) {
  struct stat status;
  int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(file.get(), &status) != 0)
    return fail(NN_DEVICE_FAILED,
                "the shared memory is missing, or not sealed");
  void *address = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE,
                       MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED)
    return fail(NN_OUT_OF_MEMORY, "cannot map shared memory: %s",
                std::strerror(errno));
  mapping = {static_cast<std::byte *>(address),
             Unmap{uint64_t(status.st_size)}};
  return NN_OK;
}

void SharedMemory::Unmap::operator()(std::byte *address) const {
  munmap(address, bytes);
}

} // namespace nn::runtime
