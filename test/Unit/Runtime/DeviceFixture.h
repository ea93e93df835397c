#ifndef NN_TEST_DEVICEFIXTURE_H
#define NN_TEST_DEVICEFIXTURE_H

#include "TestModel.h"

#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <unistd.h>

using SharedCompilation =
    std::unique_ptr<nn_compilation, decltype(&nn_compilation_free)>;
using SharedBurst = std::unique_ptr<nn_burst, decltype(&nn_burst_free)>;

inline void inProcess(nn_compilation *open) {
  EXPECT_OK(nn_compilation_disable_isolation(open));
}

/// Checks bring every float tensor to the host.
inline void withoutChecks(nn_compilation *open) {
  EXPECT_OK(nn_compilation_disable_result_checks(open));
}

/// With a host that is built like the tests, such as under a sanitizer.
inline void isolate(nn_compilation *open) {
  EXPECT_OK(nn_compilation_set_isolation(open, NN_TEST_HOST));
}

inline SharedBurst
makeBurst(const SharedCompilation &compilation,
          uint64_t pollNanoseconds = NN_DEFAULT_BURST_POLL_NS) {
  nn_burst *burst = nullptr;
  EXPECT_OK(nn_burst_create(compilation.get(), pollNanoseconds, &burst));
  return {burst, nn_burst_free};
}

/// Zombies included.
inline std::vector<pid_t> childProcesses(pid_t parent = getpid()) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator
           task("/proc/" + std::to_string(parent) + "/task", gone),
       end;
       !gone && task != end; task.increment(gone)) {
    std::ifstream list(task->path() / "children");
    for (pid_t child = 0; list >> child;)
      children.push_back(child);
  }
  return children;
}

/// Each is the child of a supervisor.
inline std::vector<pid_t> hostProcesses() {
  std::vector<pid_t> hosts;
  for (pid_t supervisor : childProcesses())
    std::ranges::copy(childProcesses(supervisor), std::back_inserter(hosts));
  return hosts;
}

inline size_t countEntries(const std::filesystem::path &folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

inline size_t countSharedMappings(pid_t process) {
  std::istringstream maps(
      readFile("/proc/" + std::to_string(process) + "/maps"));
  size_t count = 0;
  for (std::string line; std::getline(maps, line);)
    count += line.find("nn-shared") != std::string::npos;
  return count;
}

/// No test may leave behind a child, a descriptor or shared memory.
struct ModelFixture : testing::Test {
  void TearDown() override {
    EXPECT_THAT(childProcesses(), testing::IsEmpty());
    EXPECT_EQ(countEntries("/proc/self/fd"), descriptorsAtStart);
    EXPECT_EQ(countSharedMappings(getpid()), 0);
  }

  SharedCompilation finish(const Configure &configure = {}) {
    nn_status status = NN_OK;
    SharedCompilation compilation(compile(model.get(), configure, status),
                                  nn_compilation_free);
    EXPECT_OK(status);
    return compilation;
  }

  void expectRun(TestRun &run, nn_fallback rung, const Names &ranOn) {
    EXPECT_EQ(run.result(), answer);
    EXPECT_EQ(run.fallback(), rung) << run.step(0).cause;
    EXPECT_EQ(run.ranOn(), ranOn);
  }

  static nn_device_health healthOf(const SharedCompilation &compilation,
                                   const char *device = "npu") {
    auto health = sized<nn_device_health>();
    EXPECT_OK(nn_compilation_device_health(compilation.get(), device, &health));
    return health;
  }

  TestModel model;
  Floats answer;
  const size_t descriptorsAtStart = countEntries("/proc/self/fd");
};

/// Three device steps, of which step 0 leaves a tensor on the device for
/// step 4.
struct DeviceFixture : ModelFixture {
  DeviceFixture() {
    uint32_t kept = model.addResident(), a = model.addSlot(),
             b = model.addSlot(), c = model.addSlot(), d = model.addSlot();
    model.addStep(onNpu, {TestModel::input}, {kept, a}, 1);
    model.addStep(onCpu, {a}, {b}, 10);
    model.addStep(onNpu, {b}, {c}, 100);
    model.addStep(onCpu, {c}, {d}, 1000);
    model.addStep(onNpu, {d, kept}, {TestModel::output}, 10000);
    answer = {11114, 11116};
  }

  const Names asPlanned = {"npu", "cpu", "npu", "cpu", "npu"};
  const Names withoutStep2 = {"npu", "cpu", "cpu", "cpu", "npu"};
  const Names allOnCpu = Names(5, "cpu");
};

/// One step, which Inputs/moody_driver.c can run too.
struct MoodyFixture : ModelFixture {
  MoodyFixture() {
    model.addStep(onNpu, {TestModel::input}, {TestModel::output}, 1);
    answer = {2, 3};
  }

  TestModel &inMood(const char *mood) {
    model.deviceOptions = {mood, ""};
    return model;
  }
  static void withMoodyDriver(nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_driver_library(
        open, "sim", NN_TEST_INPUTS "/moody_driver.so"));
  }
  /// Every run on the way must be right.
  bool comesToUseTheDevice(TestRun &run) {
    for (int i = 0; i < 10'000 && run.result() == answer; ++i, usleep(10'000))
      if (run.fallback() == NN_FALLBACK_NONE)
        return true;
    return false;
  }
};

#endif // NN_TEST_DEVICEFIXTURE_H
