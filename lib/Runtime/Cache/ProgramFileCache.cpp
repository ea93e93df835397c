#include "ProgramFileCache.h"

namespace nn::runtime {

namespace {

constexpr uint64_t formatVersion = 1;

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

class ProgramFileCache : public ProgramCache {
public:
  ProgramFileCache(std::unique_ptr<FileCache> files, Bytes token)
      : files(std::move(files)), token(token.begin(), token.end()) {}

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

  std::vector<std::byte> read(const Key &key,
                              uint32_t position) const override {
    return files->read(key, position);
  }
  bool write(const Key &key, uint32_t position, Bytes saved) const override {
    return files->write(key, position, saved);
  }
  void trim(uint64_t mostBytes) const override { files->trim(mostBytes); }

private:
  std::unique_ptr<FileCache> files;
  std::vector<std::byte> token;
};

} // namespace

std::unique_ptr<ProgramCache> makeProgramCache(std::unique_ptr<FileCache> files,
                                               Bytes token) {
  return std::make_unique<ProgramFileCache>(std::move(files), token);
}

} // namespace nn::runtime
