// Open files. A function that fails leaves the reason in errno.

#ifndef NN_RUNTIME_PLATFORM_FILEDESCRIPTOR_H
#define NN_RUNTIME_PLATFORM_FILEDESCRIPTOR_H

#include "nn/Runtime/Support/Bytes.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nn::runtime {

struct FileStatus {
  uint64_t bytes = 0;
  bool isRegular = false;
  /// It changes whenever the file is written.
  std::pair<int64_t, int64_t> modificationTime;
  /// No other file has the same while this one exists.
  std::pair<uint64_t, uint64_t> identity;
};

std::optional<FileStatus> getFileStatus(int descriptor);

/// Past the process's limit, growing any file would raise a signal.
bool isWithinFileSizeLimit(uint64_t bytes);

/// Whether these protection flags, of the system's own call that maps a file,
/// ask for writing.
bool allowsWriting(int protection);

/// The application shares the numbers. It may write to a standard stream that
/// it has closed, or close every descriptor and open others, as a daemon does.
/// Child processes inherit none of these.
class FileDescriptor {
public:
  FileDescriptor() = default;
  explicit FileDescriptor(int opened);
  ~FileDescriptor();
  FileDescriptor(FileDescriptor &&other) noexcept
      : descriptor(other.release()), file(std::move(other.file)) {}
  FileDescriptor &operator=(FileDescriptor other) noexcept {
    std::swap(descriptor, other.descriptor);
    std::swap(file, other.file);
    return *this;
  }

  /// It never waits, even for a named pipe that has no writer.
  static FileDescriptor openToRead(const char *path);
  /// Only its owner may use the file.
  static FileDescriptor create(const char *path);
  /// The same, for a new file whose name replaces the XXXXXX that ends `path`.
  static FileDescriptor createUnique(std::string &path);
  static FileDescriptor duplicate(int descriptor);

  explicit operator bool() const { return descriptor >= 0; }
  int get() const { return descriptor; }
  int release() { return std::exchange(descriptor, -1); }
  bool isStillOurs() const;

  /// Both are false unless they moved every byte.
  bool readAt(uint64_t offset, std::span<std::byte> bytes) const;
  bool writeAt(uint64_t offset, Bytes bytes) const;
  /// False if it cannot be read, or is longer than `mostBytes`.
  bool readAll(std::vector<std::byte> &contents, size_t mostBytes) const {
    std::optional<FileStatus> status = getFileStatus(descriptor);
    if (!status || status->bytes > mostBytes)
      return false;
    contents.resize(status->bytes);
    return readAt(0, contents);
  }
  bool resize(uint64_t bytes) const;
  /// Makes the present its time of modification.
  void touch() const;

private:
  int descriptor = -1;
  decltype(FileStatus::identity) file;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_FILEDESCRIPTOR_H
