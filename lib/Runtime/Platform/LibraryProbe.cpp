#include "LibraryProbe.h"

#include "CpuFeatures.h"
#include "LibraryFile.h"

#include <cerrno>
#include <cstring>

namespace nn::runtime {

nn_status LibraryFile::foreign(const char *reason) {
  return fail(NN_BAD_MODEL, "it is not a model library from nn-compile: %s",
              reason);
}

nn_status LibraryFile::checkRange(uint64_t offset, uint64_t bytes) const {
  if (offset <= fileBytes && bytes <= fileBytes - offset)
    return NN_OK;
  return fail(NN_BAD_MODEL,
              "the file is truncated: it has %" PRIu64
              " bytes, but refers to %" PRIu64 " more at offset %" PRIu64,
              fileBytes, bytes, offset);
}

nn_status LibraryFile::unlinked(const char *extension) {
  return fail(NN_BAD_MODEL,
              "it is an object file: link it into a program, or compile the "
              "model with -o NAME%s",
              extension);
}

nn_status LibraryFile::checkArchitecture(uint32_t architecture) {
  return architecture == hostArchitecture
             ? NN_OK
             : fail(NN_UNSUPPORTED_CPU, "it is for %s, but this is %s",
                    architectureName(architecture),
                    architectureName(hostArchitecture));
}

nn_status LibraryFile::addSegment(Segment segment) {
  segments.push_back(segment);
  return checkRange(segment.offset, segment.bytes);
}

nn_status LibraryFile::locate(uint64_t &place, uint64_t bytes) const {
  for (const Segment &segment : segments) {
    uint64_t offset = place - segment.address;
    if (offset <= segment.bytes && bytes <= segment.bytes - offset) {
      place = segment.offset + offset;
      return NN_OK;
    }
  }
  return foreign("a symbol lies outside its segments");
}

nn_status LibraryFile::readBytes(uint64_t offset, void *data,
                                 uint64_t bytes) const {
  NN_TRY(checkRange(offset, bytes));
  errno = 0;
  return file.readAt(offset, {static_cast<std::byte *>(data), size_t(bytes)})
             ? NN_OK
             : fail(NN_BAD_MODEL, "%s",
                    errno ? std::strerror(errno) : "the file is truncated");
}

nn_status LibraryFile::findModel(std::string &symbol) {
  if (fileBytes == 0)
    return fail(NN_BAD_MODEL, "the file is empty");
  NN_TRY(readTables());
  symbol.clear();
  for (const Export &entry : exports) {
    uint64_t place = entry.address + offsetof(nn_model, magic);
    uint32_t magic = 0;
    if (!entry.name.ends_with("_model") ||
        locate(place, sizeof magic) != NN_OK || read(place, magic) != NN_OK ||
        magic != NN_MODEL_MAGIC)
      continue;
    if (!symbol.empty())
      return foreign("it exports more than one model");
    symbol = entry.name;
  }
  return symbol.empty() ? foreign("it exports no model") : NN_OK;
}

nn_status findModelSymbol(const FileDescriptor &file, std::string &symbol) {
  std::optional<FileStatus> status = getFileStatus(file.get());
  if (!status || !status->isRegular)
    return fail(NN_BAD_MODEL, "it is not a regular file");
  return LibraryFile(file, status->bytes).findModel(symbol);
}

} // namespace nn::runtime
