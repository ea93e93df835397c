#ifndef NN_RUNTIME_FILEDESCRIPTOR_H
#define NN_RUNTIME_FILEDESCRIPTOR_H

#include <cerrno>
#include <cstddef>
#include <fcntl.h>
#include <span>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace nn::runtime {

/// The application shares the numbers. It may write to a standard stream that
/// it has closed, or close every descriptor and open others, as a daemon does.
class FileDescriptor {
public:
  FileDescriptor() = default;
  explicit FileDescriptor(int opened)
      : descriptor(awayFromStandardStreams(opened)), file(identify()) {}
  ~FileDescriptor() {
    if (isStillOurs())
      close(descriptor);
  }
  FileDescriptor(FileDescriptor &&other) noexcept
      : descriptor(std::exchange(other.descriptor, -1)),
        file(std::move(other.file)) {}
  FileDescriptor &operator=(FileDescriptor other) noexcept {
    std::swap(descriptor, other.descriptor);
    std::swap(file, other.file);
    return *this;
  }

  explicit operator bool() const { return descriptor >= 0; }
  int get() const { return descriptor; }
  bool isStillOurs() const { return *this && identify() == file; }

  /// Both are false unless they moved every byte.
  bool readAt(off_t offset, std::span<std::byte> bytes) const {
    return moveAll(pread, offset, bytes);
  }
  bool writeAt(off_t offset, std::span<const std::byte> bytes) const {
    return moveAll(pwrite, offset, bytes);
  }

  /// False if it cannot be read, or is longer than `mostBytes`.
  bool readAll(std::vector<std::byte> &contents, size_t mostBytes) const {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || size_t(status.st_size) > mostBytes)
      return false;
    contents.resize(status.st_size);
    return readAt(0, contents);
  }

private:
  using Identity = std::pair<dev_t, ino_t>;

  static int awayFromStandardStreams(int opened) {
    int moved = opened >= 0 && opened <= STDERR_FILENO
                    ? fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                    : -1;
    if (moved < 0)
      return opened;
    close(opened);
    return moved;
  }

  Identity identify() const {
    struct stat status;
    return *this && fstat(descriptor, &status) == 0
               ? Identity(status.st_dev, status.st_ino)
               : Identity();
  }

  bool moveAll(auto move, off_t offset, auto bytes) const {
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

  int descriptor = -1;
  Identity file;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_FILEDESCRIPTOR_H
