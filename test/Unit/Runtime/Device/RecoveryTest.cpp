// Nothing that passes may leave a program crashed, stuck or on the CPU for
// good.

#include "DeviceFixture.h"
#include "TemporaryFolder.h"

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

namespace {

using Recovery = MoodyFixture;

/// Leaves the process this many descriptors to open.
class Shortage {
public:
  explicit Shortage(int spare) {
    getrlimit(RLIMIT_NOFILE, &saved);
    rlimit low{64, saved.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    for (int file; (file = open("/dev/null", O_RDONLY)) >= 0;)
      hoard.push_back(file);
    for (; spare > 0; --spare, hoard.pop_back())
      close(hoard.back());
  }
  ~Shortage() {
    for (int file : hoard)
      close(file);
    setrlimit(RLIMIT_NOFILE, &saved);
  }

private:
  rlimit saved{};
  std::vector<int> hoard;
};

TEST_F(Recovery, LackOfDescriptorsPasses) {
  for (const Configure &place : {Configure(), Configure(inProcess)}) {
    for (int spare = 0; spare < 4; ++spare) {
      std::optional<Shortage> shortage(spare);
      TestRun run(model, place);
      EXPECT_EQ(run.result(), answer);
      if (spare == 0)
        EXPECT_THAT(run.step(0).cause, testing::HasSubstr("Too many open"));
      shortage.reset();
      EXPECT_TRUE(comesToUseTheDevice(run)) << spare;
    }
  }
}

TEST_F(Recovery, AbsentDeviceHasNoProcessAndMayArrive) {
  nn::run::TemporaryFolder folder(testing::TempDir());
  std::string node = folder.path() / "device";
  model.deviceOptions = {"waits for a file", node.c_str()};
  SharedCompilation compilation = finish(withMoodyDriver);
  TestRun run(compilation.get()), other(compilation.get());
  expectRun(run, NN_FALLBACK_STEP, {"cpu"});
  expectRun(other, NN_FALLBACK_STEP, {"cpu"});
  EXPECT_THAT(childProcesses(), testing::IsEmpty());
  std::ofstream(node) << "here";
  EXPECT_TRUE(comesToUseTheDevice(run));
  expectRun(other, NN_FALLBACK_NONE, {"npu"});
}

TEST_F(Recovery, ForkWhileOtherThreadsUseTheDevice) {
  model.deviceOptions = {"launch_us", "100"};
  for (const Configure &place : {Configure(), Configure(inProcess)}) {
    SharedCompilation compilation = finish(place);
    auto own = std::make_unique<TestRun>(compilation.get());
    EXPECT_EQ(own->result(), answer);
    std::jthread running([&](const std::stop_token &stop) {
      for (TestRun run(compilation.get()); !stop.stop_requested();)
        EXPECT_EQ(run.result(), answer);
    });
    std::jthread preparing([&](const std::stop_token &stop) {
      while (!stop.stop_requested())
        EXPECT_EQ(TestRun(model, place).result(), answer);
    });
    for (int i = 0; i < 20; ++i) {
      pid_t child = fork();
      if (child == 0) {
        alarm(60);
        expectRun(*own, NN_FALLBACK_NONE, {"npu"});
        own.reset();
        EXPECT_EQ(TestRun(compilation.get()).result(), answer);
        _exit(HasFailure());
      }
      int status = -1;
      waitpid(child, &status, 0);
      ASSERT_EQ(status, 0);
    }
  }
}

/// As cp does it: the same file, emptied and filled again.
void writeOver(const std::string &path, const char *source) {
  std::ofstream(path, std::ios::binary) << readFile(source);
}

TEST_F(Recovery, ModelLibraryMayBeWrittenOver) {
  nn::run::TemporaryFolder folder(testing::TempDir());
  std::string path = folder.path() / "model.so";
  writeOver(path, NN_TEST_INPUTS "/times_two.so");
  nn_library *before = nullptr, *after = nullptr;
  EXPECT_OK(nn_library_open(path.c_str(), &before));
  writeOver(path, NN_TEST_INPUTS "/times_three.so");
  EXPECT_OK(nn_library_open(path.c_str(), &after));
  writeOver(path, "/dev/null");
  EXPECT_EQ(TestRun(nn_library_model(before)).result(), (Floats{2, 4}));
  EXPECT_EQ(TestRun(nn_library_model(after)).result(), (Floats{3, 6}));
  auto info = sized<nn_library_info>();
  EXPECT_OK(nn_library_describe(before, &info));
  EXPECT_EQ(std::string(static_cast<const char *>(info.file), info.file_bytes),
            readFile(NN_TEST_INPUTS "/times_two.so"));
  nn_library_close(before);
  nn_library_close(after);
}

TEST_F(Recovery, DriverLibraryMayBeWrittenOver) {
  for (bool isIsolated : {true, false}) {
    nn::run::TemporaryFolder folder(testing::TempDir());
    std::string path = folder.path() / "driver.so";
    writeOver(path, NN_TEST_INPUTS "/moody_driver.so");
    TestRun run(model, [&](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_driver_library(open, "sim", path.c_str()));
      if (!isIsolated)
        inProcess(open);
    });
    writeOver(path, "/dev/null");
    expectRun(run, NN_FALLBACK_NONE, {"npu"});
  }
}

} // namespace
