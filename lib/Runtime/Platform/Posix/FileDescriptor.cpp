#include "nn/Runtime/Platform/FileDescriptor.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace nn::runtime {

std::optional<FileStatus> getFileStatus(int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0)
    return std::nullopt;
#ifdef __APPLE__
  timespec written = file.st_mtimespec;
#else
  timespec written = file.st_mtim;
#endif
  return FileStatus{uint64_t(file.st_size),
                    S_ISREG(file.st_mode),
                    {written.tv_sec, written.tv_nsec},
                    {file.st_dev, file.st_ino}};
}

bool isWithinFileSizeLimit(uint64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return bytes <= limit.rlim_cur;
}

bool allowsWriting(int protection) { return protection & PROT_WRITE; }

static int awayFromStandardStreams(int opened) {
  int moved = opened >= 0 && opened <= STDERR_FILENO
                  ? fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                  : -1;
  if (moved < 0)
    return opened;
  close(opened);
  return moved;
}

static auto identify(int descriptor) {
  return getFileStatus(descriptor).value_or(FileStatus()).identity;
}

FileDescriptor::FileDescriptor(int opened)
    : descriptor(awayFromStandardStreams(opened)) {
  if (*this)
    file = identify(descriptor);
}

FileDescriptor::~FileDescriptor() {
  if (isStillOurs())
    close(descriptor);
}

bool FileDescriptor::isStillOurs() const {
  return *this && identify(descriptor) == file;
}

FileDescriptor FileDescriptor::openToRead(const char *path) {
  return FileDescriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

FileDescriptor FileDescriptor::create(const char *path) {
  return FileDescriptor(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

FileDescriptor FileDescriptor::createUnique(std::string &path) {
  return FileDescriptor(mkostemp(path.data(), O_CLOEXEC));
}

FileDescriptor FileDescriptor::duplicate(int descriptor) {
  return FileDescriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

static bool moveAll(auto move, int descriptor, off_t offset, auto bytes) {
  while (!bytes.empty()) {
    ssize_t moved = move(descriptor, bytes.data(), bytes.size(), offset);
    if (moved < 0 && errno == EINTR)
      continue;
    if (moved <= 0)
      return false;
    bytes = bytes.subspan(moved);
    offset += moved;
  }
  return true;
}

bool FileDescriptor::readAt(uint64_t offset, std::span<std::byte> bytes) const {
  return moveAll(pread, descriptor, offset, bytes);
}

bool FileDescriptor::writeAt(uint64_t offset, Bytes bytes) const {
  return moveAll(pwrite, descriptor, offset, bytes);
}

bool FileDescriptor::resize(uint64_t bytes) const {
  return ftruncate(descriptor, bytes) == 0;
}

void FileDescriptor::touch() const { futimens(descriptor, nullptr); }

} // namespace nn::runtime
