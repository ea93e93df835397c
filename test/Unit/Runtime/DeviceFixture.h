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
inline std::vector<pid_t> childProcesses() {
  std::vector<pid_t> children;
  for (const auto &task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream list(task.path() / "children");
    for (pid_t child = 0; list >> child;)
      children.push_back(child);
  }
  return children;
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

/// Three device steps, of which step 0 leaves a tensor on the device for
/// step 4. No test may leave behind a child, a descriptor or shared memory.
struct DeviceFixture : testing::Test {
  DeviceFixture() {
    uint32_t kept = model.addResident(), a = model.addSlot(),
             b = model.addSlot(), c = model.addSlot(), d = model.addSlot();
    model.addStep(onNpu, {TestModel::input}, {kept, a}, 1);
    model.addStep(onCpu, {a}, {b}, 10);
    model.addStep(onNpu, {b}, {c}, 100);
    model.addStep(onCpu, {c}, {d}, 1000);
    model.addStep(onNpu, {d, kept}, {TestModel::output}, 10000);
  }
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

  static nn_device_health healthOf(const SharedCompilation &compilation) {
    auto health = sized<nn_device_health>();
    EXPECT_OK(nn_compilation_device_health(compilation.get(), "npu", &health));
    return health;
  }

  TestModel model;
  const Floats answer = {11114, 11116};
  const Names asPlanned = {"npu", "cpu", "npu", "cpu", "npu"};
  const Names withoutStep2 = {"npu", "cpu", "cpu", "cpu", "npu"};
  const Names allOnCpu = Names(5, "cpu");
  const size_t descriptorsAtStart = countEntries("/proc/self/fd");
};

#endif // NN_TEST_DEVICEFIXTURE_H
