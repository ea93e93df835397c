// An entry is the SHA-256 of its key and contents, and then the contents. So
// one that is cut, damaged, half written or made for another key is a miss.

#include "nn/Runtime/Cache/FileCache.h"

#include "nn/Runtime/Platform/Utf8Path.h"

#include <algorithm>
#include <cstring>

using namespace nn::runtime;

namespace {

using Key = FileCache::Key;

constexpr size_t mostEntryBytes = UINT32_MAX;

Sha256::Digest checksum(const Key &key, Bytes contents) {
  return Sha256().add(std::as_bytes(std::span(key))).add(contents).finish();
}

std::vector<std::byte> readEntry(const FileDescriptor &file, const Key &key) {
  constexpr size_t head = sizeof(Sha256::Digest);
  std::vector<std::byte> entry;
  if (!file.readAll(entry, mostEntryBytes) || entry.size() < head ||
      std::memcmp(entry.data(),
                  checksum(key, Bytes(entry).subspan(head)).data(), head) != 0)
    return {};
  entry.erase(entry.begin(), entry.begin() + head);
  return entry;
}

bool writeEntry(const FileDescriptor &file, const Key &key, Bytes contents) {
  Sha256::Digest head = checksum(key, contents);
  uint64_t bytes = head.size() + contents.size();
  return bytes <= mostEntryBytes && isWithinFileSizeLimit(bytes) &&
         file.resize(0) && file.writeAt(0, std::as_bytes(std::span(head))) &&
         file.writeAt(head.size(), contents);
}

class DirectoryCache : public FileCache {
public:
  explicit DirectoryCache(std::filesystem::path directory)
      : directory(std::move(directory)) {}

  std::vector<std::byte> read(const Key &key, uint32_t) const override {
    auto file = FileDescriptor::openToRead(pathOf(key).c_str());
    std::vector<std::byte> entry = readEntry(file, key);
    // A file's time is that of its last use.
    if (!entry.empty())
      file.touch();
    return entry;
  }

  bool write(const Key &key, uint32_t, Bytes saved) const override {
    std::error_code ignored;
    create_directories(directory, ignored);
    std::string path = pathOf(key), temporary = path + ".XXXXXX";
    auto file = FileDescriptor::createUnique(temporary);
    if (!file)
      return false;
    std::error_code error;
    bool isWritten = writeEntry(file, key, saved);
    file = FileDescriptor();
    if (isWritten)
      std::filesystem::rename(toPath(temporary), toPath(path), error);
    if (isWritten && !error)
      return true;
    std::filesystem::remove(toPath(temporary), ignored);
    return false;
  }

  void trim(uint64_t mostBytes) const override {
    namespace fs = std::filesystem;
    std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
    std::error_code error, gone;
    for (fs::directory_iterator file(directory, error);
         !error && file != fs::directory_iterator(); file.increment(error)) {
      if (!isOurs(file->path().filename().string()))
        continue;
      if (uint64_t bytes = file->file_size(gone); !gone)
        entries.emplace_back(file->last_write_time(gone), bytes, file->path());
    }
    std::ranges::sort(entries, std::greater());
    uint64_t total = 0;
    for (const auto &[time, bytes, path] : entries) {
      total += bytes;
      if (total > mostBytes)
        fs::remove(path, gone);
    }
  }

private:
  // The folder may hold the user's own files, even ones named by a hash.
  static constexpr std::string_view prefix = "nn-", digits = "0123456789abcdef";

  /// An entry, or what a killed writer left of one.
  static bool isOurs(std::string_view name) {
    constexpr size_t length = prefix.size() + 2 * sizeof(Key);
    return name.starts_with(prefix) && name.size() >= length &&
           std::min(name.find_first_not_of(digits, prefix.size()),
                    name.size()) == length;
  }

  std::string pathOf(const Key &key) const {
    std::string name(prefix);
    for (uint8_t byte : key)
      for (int digit : {byte >> 4, byte & 15})
        name += digits[digit];
    return (directory / name).string();
  }

  std::filesystem::path directory;
};

class DescriptorCache : public FileCache {
public:
  explicit DescriptorCache(std::vector<FileDescriptor> files)
      : files(std::move(files)) {}

  std::vector<std::byte> read(const Key &key,
                              uint32_t position) const override {
    return position < files.size() ? readEntry(files[position], key)
                                   : std::vector<std::byte>();
  }
  bool write(const Key &key, uint32_t position, Bytes saved) const override {
    return position < files.size() && writeEntry(files[position], key, saved);
  }

private:
  std::vector<FileDescriptor> files;
};

} // namespace

std::unique_ptr<FileCache>
nn::runtime::makeDirectoryCache(const char *directory) {
  return std::make_unique<DirectoryCache>(
      std::filesystem::absolute(toPath(directory)));
}

std::unique_ptr<FileCache>
nn::runtime::makeDescriptorCache(std::vector<FileDescriptor> files) {
  return std::make_unique<DescriptorCache>(std::move(files));
}
