#ifndef NN_RUNTIME_PLATFORM_LIBRARYFILE_H
#define NN_RUNTIME_PLATFORM_LIBRARYFILE_H

#include "Runtime/Support/Error.h"
#include "nn/Runtime/Platform/FileDescriptor.h"

namespace nn::runtime {

/// A library that is read, and not loaded. Every read is checked.
class LibraryFile {
public:
  LibraryFile(const FileDescriptor &file, uint64_t fileBytes)
      : file(file), fileBytes(fileBytes) {}

  nn_status findModel(std::string &symbol);

private:
  struct Segment {
    uint64_t address, offset, bytes;
  };
  struct Export {
    std::string name;
    uint64_t address;
  };

  /// Fills `segments` and `exports`. Each system has it for its own format.
  nn_status readTables();

  static nn_status foreign(const char *reason);
  static nn_status unlinked(const char *extension);
  static nn_status checkArchitecture(uint32_t architecture);
  nn_status checkRange(uint64_t offset, uint64_t bytes) const;
  nn_status addSegment(Segment segment);
  /// Turns an address into an offset.
  nn_status locate(uint64_t &place, uint64_t bytes) const;
  nn_status readBytes(uint64_t offset, void *data, uint64_t bytes) const;

  template <typename Record>
  nn_status read(uint64_t offset, Record &record) const {
    return readBytes(offset, &record, sizeof record);
  }
  template <typename List>
  nn_status readList(uint64_t offset, uint64_t count, List &list) const {
    NN_TRY(checkRange(offset, count * sizeof list[0]));
    list.resize(count);
    return readBytes(offset, list.data(), count * sizeof list[0]);
  }

  const FileDescriptor &file;
  uint64_t fileBytes;
  std::vector<Segment> segments;
  std::vector<Export> exports;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_LIBRARYFILE_H
