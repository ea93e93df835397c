#include "DeviceFixture.h"
#include "TemporaryFolder.h"
#include "nn/Runtime/Cache/Sha256.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

namespace fs = std::filesystem;

namespace {

using Uses = std::vector<uint32_t>;
const Uses hits(3, NN_CACHE_HIT), stored(3, NN_CACHE_STORED),
    notStored(3, NN_CACHE_NOT_STORED);

struct Cache : DeviceFixture {
  /// What a compilation did with the cache. Whatever that is, the device must
  /// give the answer.
  Uses use(const Configure &configure = {}) {
    SharedCompilation compilation = finish([&](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_cache_directory(open, directory.c_str(),
                                                   token.data(), token.size()));
      if (configure)
        configure(open);
    });
    TestRun run(compilation.get());
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
    Uses uses;
    for (uint32_t step : {0, 2, 4}) {
      auto info = sized<nn_prepared_step_info>();
      EXPECT_OK(nn_compilation_describe_step(compilation.get(), step, &info));
      uses.push_back(info.cache_use);
    }
    return uses;
  }

  static Configure withDriver(const nn_driver &driver) {
    return [&](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_driver(open, "sim", &driver));
    };
  }

  nn::run::TemporaryFolder folder{testing::TempDir()};
  fs::path directory = folder.path() / "new/cache";
  std::string token;
};

TEST_F(Cache, HitSkipsPrepareInProcessAndIsolated) {
  EXPECT_EQ(use(isolate), stored);
  EXPECT_EQ(use(isolate), hits);
  nn_driver loadsOnly = nn_driver_sim;
  loadsOnly.prepare = [](auto...) -> int32_t { return NN_FAILED; };
  EXPECT_EQ(use(withDriver(loadsOnly)), hits);
}

TEST_F(Cache, KeyCoversTokenContentDriverAndOptions) {
  EXPECT_EQ(use(), stored);
  token = "other";
  EXPECT_EQ(use(), stored);
  model.deviceOptions = {"launch_us", "0"};
  EXPECT_EQ(use(), stored);
  EXPECT_EQ(use([](nn_compilation *open) {
              nn_compilation_set_priority(open, NN_PRIORITY_LOW);
            }),
            stored);
  EXPECT_EQ(use([](nn_compilation *open) {
              nn_compilation_set_preference(open, NN_PREFER_LOW_POWER);
            }),
            stored);
  nn_driver newer = nn_driver_sim;
  newer.describe = [](nn_driver_info *info) {
    nn_driver_sim.describe(info);
    info->version = "next";
  };
  EXPECT_EQ(use(withDriver(newer)), stored);
  // The steps differ only in their constants.
  EXPECT_EQ(countEntries(directory), 6 * 3);
  EXPECT_EQ(use(), hits);
}

TEST_F(Cache, DamagedOrRefusedEntriesAreReplaced) {
  use();
  std::vector<fs::path> entries(fs::directory_iterator(directory), {});
  std::string whole = readFile(entries[0]), flipped = whole;
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string &damaged : {flipped, whole.substr(0, whole.size() - 1),
                                     std::string(), readFile(entries[1])}) {
    std::ofstream(entries[0]) << damaged;
    EXPECT_THAT(use(), testing::UnorderedElementsAre(NN_CACHE_HIT, NN_CACHE_HIT,
                                                     NN_CACHE_STORED));
    EXPECT_EQ(readFile(entries[0]), whole);
  }
  nn_driver refusing = nn_driver_sim;
  refusing.describe = [](nn_driver_info *info) {
    static nn_driver_cache cache;
    nn_driver_sim.describe(info);
    cache = *std::exchange(info->cache, &cache);
    cache.load_program = [](auto...) -> int32_t { return NN_INVALID_ARGUMENT; };
  };
  EXPECT_EQ(use(withDriver(refusing)), stored);
}

TEST_F(Cache, LimitDropsTheLeastRecentlyUsedAndNothingForeign) {
  use();
  uint64_t perModel = 3 * fs::directory_iterator(directory)->file_size();
  fs::path foreign = directory / std::string(64, 'a');
  std::ofstream(foreign) << std::string(3 * perModel, 'x');
  auto useAs = [&](const char *name, uint64_t limit) {
    for (const fs::directory_entry &entry : fs::directory_iterator(directory))
      fs::last_write_time(entry,
                          entry.last_write_time() - std::chrono::hours(1));
    token = name;
    return use([&](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_cache_limit(open, limit));
    });
  };
  EXPECT_EQ(useAs("second", 2 * perModel), stored);
  EXPECT_EQ(useAs("", 2 * perModel), hits);
  EXPECT_EQ(useAs("third", 2 * perModel), stored);
  EXPECT_EQ(countEntries(directory), 1 + 2 * 3);
  EXPECT_EQ(useAs("", 2 * perModel), hits);
  EXPECT_EQ(useAs("second", 100), notStored);
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(directory), {}),
              testing::ElementsAre(foreign));
}

TEST_F(Cache, UnusableDirectoryCostsNoResult) {
  std::ofstream(folder.path() / "new") << "a file in its way";
  EXPECT_EQ(use(), notStored);
}

TEST_F(Cache, RacingWritersLeaveWholeEntries) {
  for (int i = 0; i < 3; ++i)
    if (fork() == 0) {
      use();
      _exit(HasFailure());
    }
  for (int status = 0; wait(&status) > 0;)
    EXPECT_EQ(status, 0);
  EXPECT_EQ(countEntries(directory), 3);
  EXPECT_EQ(use(), hits);
}

TEST_F(Cache, DescriptorsMayBeGoodReadOnlyOrFull) {
  std::array files = {memfd_create("good", 0),
                      open(NN_TEST_INPUTS "/foreign.so", O_RDONLY),
                      memfd_create("full", MFD_ALLOW_SEALING)};
  fcntl(files[2], F_ADD_SEALS, F_SEAL_GROW);
  auto inFiles = [&](nn_compilation *open) {
    int bad = -1;
    EXPECT_FAILS(
        nn_compilation_set_cache_descriptors(open, &bad, 1, nullptr, 0),
        NN_INVALID_ARGUMENT, "descriptor -1");
    EXPECT_FAILS(nn_compilation_set_cache_directory(open, "", nullptr, 0),
                 NN_INVALID_ARGUMENT, "empty");
    EXPECT_OK(nn_compilation_set_cache_descriptors(open, files.data(), 3,
                                                   nullptr, 0));
  };
  EXPECT_EQ(use(inFiles),
            (Uses{NN_CACHE_STORED, NN_CACHE_NOT_STORED, NN_CACHE_NOT_STORED}));
  EXPECT_EQ(use(inFiles),
            (Uses{NN_CACHE_HIT, NN_CACHE_NOT_STORED, NN_CACHE_NOT_STORED}));
  for (int file : files)
    close(file);
}

TEST(Sha256, MatchesTheStandardsExamples) {
  auto hexOf = [](const std::string &text) {
    std::ostringstream hex;
    for (int byte :
         nn::runtime::Sha256().add(std::as_bytes(std::span(text))).finish())
      hex << std::hex << byte / 16 << byte % 16;
    return hex.str();
  };
  EXPECT_EQ(hexOf("abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(hexOf("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

} // namespace
