#ifndef NN_RUNTIME_FILEDESCRIPTOR_H
#define NN_RUNTIME_FILEDESCRIPTOR_H

#include <cerrno>
#include <cstddef>
#include <span>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace nn::runtime {

class FileDescriptor {
public:
  explicit FileDescriptor(int descriptor = -1) : descriptor(descriptor) {}
  ~FileDescriptor() {
    if (*this)
      close(descriptor);
  }
  FileDescriptor(FileDescriptor &&other) noexcept
      : descriptor(std::exchange(other.descriptor, -1)) {}
  FileDescriptor &operator=(FileDescriptor other) noexcept {
    std::swap(descriptor, other.descriptor);
    return *this;
  }

  explicit operator bool() const { return descriptor >= 0; }
  int get() const { return descriptor; }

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

  int descriptor;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_FILEDESCRIPTOR_H
