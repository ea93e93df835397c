// The cache of prepared steps, in a directory or in given files.
//
// An entry is the SHA-256 of its key and contents, and then the contents. So
// one that is cut, damaged, half written or made for another key is a miss.

#include "FileCache.h"

#include "CompilationApi.h"
#include "MemoryFile.h"
#include "Sha256.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>

using namespace nn::runtime;

namespace {

using Key = ProgramCache::Key;

constexpr uint64_t formatVersion = 1;
constexpr size_t mostEntryBytes = size_t(1) << 32;

/// Each field goes in with its length, so that no two lists of fields give the
/// same bytes.
class KeyBuilder {
public:
  void add(uint64_t number) { hash.add(bytesAt(&number, sizeof number)); }
  void add(Bytes bytes) {
    add(bytes.size());
    hash.add(bytes);
  }
  void add(std::string_view text) { add(bytesAt(text.data(), text.size())); }

  Sha256 hash;
};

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
         ftruncate(file.get(), 0) == 0 &&
         file.writeAt(0, std::as_bytes(std::span(head))) &&
         file.writeAt(head.size(), contents);
}

class KeyedCache : public ProgramCache {
public:
  explicit KeyedCache(Bytes token) : token(token.begin(), token.end()) {}

  Key keyOf(const nn_driver_payload &payload, const DriverIdentity &driver,
            std::span<const char *const> options) const override {
    KeyBuilder key;
    key.add(formatVersion);
    key.add(token);
    key.add(driver.name);
    key.add(driver.version);
    key.add(options.size());
    for (const char *option : options)
      key.add(option);
    for (uint32_t number : {payload.preference, payload.priority,
                            payload.input_count, payload.output_count})
      key.add(number);
    key.add(payload.scratch_bytes);
    key.add(bytesAt(payload.data, payload.bytes));
    for (const nn_driver_bytes &constant :
         std::span(payload.constants, payload.constant_count))
      key.add(bytesAt(constant.data, constant.bytes));
    return key.hash.finish();
  }

private:
  std::vector<std::byte> token;
};

class DirectoryCache : public KeyedCache {
public:
  DirectoryCache(std::filesystem::path directory, Bytes token)
      : KeyedCache(token), directory(std::move(directory)) {}

  std::vector<std::byte> read(const Key &key, uint32_t) const override {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    FileDescriptor file(
        open(pathOf(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::vector<std::byte> entry = readEntry(file, key);
    // A file's time is that of its last use.
    if (!entry.empty())
      futimens(file.get(), nullptr);
    return entry;
  }

  bool write(const Key &key, uint32_t, Bytes saved) const override {
    std::error_code ignored;
    create_directories(directory, ignored);
    std::string path = pathOf(key), temporary = path + ".XXXXXX";
    FileDescriptor file(mkostemp(temporary.data(), O_CLOEXEC));
    if (!file)
      return false;
    if (writeEntry(file, key, saved) &&
        rename(temporary.c_str(), path.c_str()) == 0)
      return true;
    unlink(temporary.c_str());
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
        unlink(path.c_str());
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
    return directory / name;
  }

  std::filesystem::path directory;
};

class DescriptorCache : public KeyedCache {
public:
  DescriptorCache(std::vector<FileDescriptor> files, Bytes token)
      : KeyedCache(token), files(std::move(files)) {}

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

std::unique_ptr<ProgramCache>
nn::runtime::makeDirectoryCache(const char *directory, Bytes token) {
  return std::make_unique<DirectoryCache>(std::filesystem::absolute(directory),
                                          token);
}

std::unique_ptr<ProgramCache>
nn::runtime::makeDescriptorCache(std::vector<FileDescriptor> files,
                                 Bytes token) {
  return std::make_unique<DescriptorCache>(std::move(files), token);
}

nn_status nn_compilation_set_cache_directory(nn_compilation *compilation,
                                             const char *directory,
                                             const void *token,
                                             size_t token_bytes) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(directory);
  if (token_bytes > 0)
    NN_REQUIRE(token);
  return whileOpen(compilation, [&](Compilation &open) {
    if (!*directory)
      return fail(
          NN_INVALID_ARGUMENT,
          "the cache directory is empty: give \".\" for the working directory");
    open.settings().cache =
        makeDirectoryCache(directory, bytesAt(token, token_bytes));
    return NN_OK;
  });
}

nn_status nn_compilation_set_cache_descriptors(nn_compilation *compilation,
                                               const int *descriptors,
                                               uint32_t count,
                                               const void *token,
                                               size_t token_bytes) {
  NN_REQUIRE(compilation);
  if (count > 0)
    NN_REQUIRE(descriptors);
  if (token_bytes > 0)
    NN_REQUIRE(token);
  return whileOpen(compilation, [&](Compilation &open) {
    std::vector<FileDescriptor> files;
    for (int descriptor : std::span(descriptors, count))
      if (!files.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)))
        return fail(NN_INVALID_ARGUMENT,
                    "cannot duplicate the cache's descriptor %d: %s",
                    descriptor, std::strerror(errno));
    open.settings().cache =
        makeDescriptorCache(std::move(files), bytesAt(token, token_bytes));
    return NN_OK;
  });
}

nn_status nn_compilation_set_cache_limit(nn_compilation *compilation,
                                         uint64_t bytes) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    open.settings().cacheLimit = bytes ? bytes : UINT64_MAX;
    return NN_OK;
  });
}
