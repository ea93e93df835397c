// What every driver must do. A broken rule throws.

#include "Failure.h"
#include "Runtime/Platform/CpuFeatures.h"
#include "Subject.h"
#include "TemporaryFolder.h"

#include <future>
#include <gtest/gtest.h>
#include <list>
#include <random>

using namespace nn::conformance;
using namespace nn::runtime;
using nn::run::check;
using nn::run::Failure;

namespace {

/// One of a subject's devices. Its payloads and constants are copies, which are
/// overwritten once the steps are prepared.
struct Candidate {
  Candidate(const Subject &subject, uint32_t index, bool isIsolated)
      : subject(subject), index(index), isIsolated(isIsolated),
        compilation(subject.newCompilation(isIsolated)) {
    check(tables.load(subject.model().entry().model));
    for (uint32_t step = 0; step < tables.steps.size(); ++step)
      if (tables.steps[step].device == int32_t(index))
        steps.push_back(step);
  }

  std::unique_ptr<DeviceSession> open() {
    auto lend = [&](const void *&data, uint64_t bytes) {
      Bytes original = bytesAt(data, bytes);
      data = lent.emplace_back(original.begin(), original.end()).data();
    };
    ModelTables &copy = tableCopies.emplace_back();
    check(copy.load(tables.entry().model));
    // With what a rule has changed.
    std::ranges::copy(tables.devices, copy.devices.begin());
    for (size_t step = 0; step < tables.steps.size(); ++step)
      for (size_t i = 0; i < copy.steps[step].payloadList.size(); ++i)
        static_cast<nn_payload &>(copy.steps[step].payloadList[i]) =
            tables.steps[step].payloadList[i];
    lend(copy.header.weights, copy.header.weight_bytes);
    for (Step &step : copy.steps)
      for (Payload &payload : step.payloadList)
        lend(payload.data, payload.bytes);
    DeviceSettings &settings =
        static_cast<DeviceCompilation &>(*compilation->shared).settings();
    settings.cpuFeatures = hostCpuFeatures();
    settings.stepTimeout = NN_DEFAULT_ISOLATED_STEP_TIMEOUT_NS;
    auto session = std::make_unique<DeviceSession>(
        copy, index, subject.driverOf(index, isIsolated), settings, Limit());
    session->prepareAll(Limit());
    for (Data &data : lent)
      std::ranges::fill(data, std::byte(0));
    return session;
  }

  const Subject &subject;
  uint32_t index;
  bool isIsolated;
  ModelTables tables;
  OwnCompilation compilation;
  std::vector<uint32_t> steps;
  std::list<ModelTables> tableCopies;
  std::list<Data> lent;
};

/// One step, with memories and a channel of its own.
class StepTrial {
public:
  StepTrial(const Candidate &device, DeviceSession &session, uint32_t index,
            const Sample &sample)
      : device(device), session(session), index(index),
        step(device.tables.steps[index]), sample(sample) {}
  ~StepTrial() {
    for (const nn_driver_tensor &tensor : tensors)
      session.release(tensor.memory);
  }

  /// The inputs go to the device once, so the second run needs them intact.
  /// Isolated, the first run's outputs come back with the reply, and the
  /// second's on request.
  nn_status runTwice() {
    NN_TRY(session.checkReady(index));
    NN_TRY(session.openChannel(std::nullopt, channel));
    for (uint32_t slot : step.inputSlots())
      NN_TRY(addTensor(slot, sample[slot].data));
    for (uint32_t slot : step.outputSlots())
      NN_TRY(addTensor(slot, Data(sample[slot].data.size(), std::byte(0x7f))));
    NN_TRY(run(/*isDownloaded=*/true));
    NN_TRY(explain("in a second run", run(/*isDownloaded=*/false)));
    for (uint32_t i = 0; i < step.input_count; ++i) {
      Data data(tensors[i].bytes);
      NN_TRY(session.download(tensors[i].memory, data.data(), data.size()));
      if (data != sample[step.inputs[i]].data)
        return fail(NN_FAILED, "input %u has changed", i);
    }
    return NN_OK;
  }

private:
  nn_status addTensor(uint32_t slot, const Data &data) {
    void *memory = nullptr;
    NN_TRY(session.allocate(std::max<size_t>(data.size(), 1), memory));
    const Slot &declared = device.tables.slots[slot];
    tensors.push_back({sizeof(nn_driver_tensor), declared.dtype, declared.rank,
                       sample[slot].dims.data(), memory, data.size()});
    return session.upload(memory, data.data(), data.size());
  }

  nn_status run(bool isDownloaded) {
    std::vector<uint8_t> flags(step.output_count, isDownloaded);
    StepCall call{.inputs = std::span(tensors).first(step.input_count),
                  .outputs = std::span(tensors).last(step.output_count),
                  .isDownloaded = flags.data(),
                  .limit = {deadlineAfter(longestWait), {}},
                  .channel = channel.get()};
    NN_TRY(session.execute(index, call));
    const DeviceCompilation &reference = device.subject.reference();
    for (uint32_t i = 0; i < step.output_count; ++i) {
      uint32_t slot = step.outputs[i];
      Data data(call.outputs[i].bytes);
      NN_TRY(
          session.download(call.outputs[i].memory, data.data(), data.size()));
      // A custom op has no CPU version, and can only agree with itself.
      if (expected.size() == i)
        expected.push_back(reference.region(index).run ? sample[slot].data
                                                       : data);
      NN_TRY(reference.device(device.index)
                 .tolerances.compare(device.tables.slots[slot], data.data(),
                                     expected[i].data(), data.size()));
    }
    return NN_OK;
  }

  const Candidate &device;
  DeviceSession &session;
  uint32_t index;
  const Step &step;
  const Sample &sample;
  std::unique_ptr<Channel> channel;
  std::vector<nn_driver_tensor> tensors;
  std::vector<Data> expected;
};

void trySteps(const Candidate &device, DeviceSession &session,
              const Sample &sample) {
  for (uint32_t step : device.steps)
    if (StepTrial trial(device, session, step, sample); trial.runTwice())
      throw Failure(device.subject.name() + ": step " + std::to_string(step) +
                    ": " + nn_last_error());
}

template <typename Work>
void onThreads(size_t count, Work work) {
  std::vector<std::future<void>> threads(count);
  for (size_t i = 0; i < count; ++i)
    threads[i] = std::async(std::launch::async, work, i);
  for (std::future<void> &thread : threads)
    thread.get();
}

/// The parameter is whether the driver is isolated.
struct Driver : testing::TestWithParam<bool> {
  Driver() {
    for (const Subject &subject : subjects)
      for (uint32_t i = 0; i < subject.model().devices.size(); ++i)
        devices.emplace_back(subject, i, GetParam());
  }
  std::list<Candidate> devices;
};

INSTANTIATE_TEST_SUITE_P(, Driver, testing::Bool(), [](const auto &info) {
  return info.param ? "Isolated" : "InProcess";
});

TEST_P(Driver, DescribesItself) {
  for (Candidate &device : devices) {
    DriverIdentity identity = device.open()->driver();
    EXPECT_EQ(identity.name, device.tables.devices[device.index].driver_name);
    EXPECT_NE(identity.version, "");
  }
}

TEST_P(Driver, NamesAnUnknownOption) {
  const char *const options[] = {"no_such_option", "1"};
  for (Candidate &device : devices) {
    device.tables.devices[device.index].options = options;
    device.tables.devices[device.index].option_count = 1;
    auto session = device.open();
    ASSERT_EQ(session->checkReady(device.steps[0]), NN_INVALID_ARGUMENT);
    ASSERT_TRUE(std::strstr(nn_last_error(), options[0])) << nn_last_error();
  }
}

TEST_P(Driver, DoesNotSupportAForeignPayload) {
  const std::string junk(4096, 'x');
  Candidate &device = devices.front();
  for (uint64_t bytes : {0, 1, 4096}) {
    for (Step &step : device.tables.steps)
      for (Payload &payload : step.payloadList) {
        payload.data = junk.data();
        payload.bytes = bytes;
        payload.cpu_features = 0;
      }
    auto session = device.open();
    ASSERT_EQ(session->checkReady(device.steps[0]), NN_DEVICE_UNAVAILABLE);
    ASSERT_TRUE(std::strstr(nn_last_error(), "supports none"))
        << nn_last_error();
  }
}

/// An isolated driver's memory is reached only through steps.
TEST(Memory, KeepsItsBytesOnSeveralThreads) {
  Candidate device(subjects.front(), 0, /*isIsolated=*/false);
  auto session = device.open();
  check(session->checkReady(device.steps[0]));
  onThreads(2, [&](size_t seed) {
    std::mt19937 random(seed);
    for (size_t bytes : {1, 63, 4097}) {
      Data sent(bytes), received(bytes);
      std::ranges::generate(sent, [&] { return std::byte(random()); });
      void *memory = nullptr;
      check(session->allocate(bytes + seed, memory));
      check(session->upload(memory, sent.data(), bytes));
      std::ranges::reverse(std::span(sent).subspan(bytes / 2));
      check(
          session->upload(memory, sent.data(), bytes, /*keptBytes=*/bytes / 2));
      check(session->download(memory, received.data(), bytes));
      EXPECT_TRUE(received == sent) << bytes << " bytes";
      session->release(memory);
    }
  });
}

TEST_P(Driver, StepsMatchTheCpuAndLeaveTheirInputs) {
  for (Candidate &device : devices) {
    auto session = device.open();
    for (const Sample &sample : device.subject.samples)
      trySteps(device, *session, sample);
  }
}

TEST_P(Driver, RunsOneProgramOnSeveralThreads) {
  for (Candidate &device : devices) {
    auto session = device.open();
    onThreads(device.subject.samples.size(), [&](size_t thread) {
      trySteps(device, *session, device.subject.samples[thread]);
    });
  }
}

TEST_P(Driver, OutlivesAnotherOpeningOfItsDevice) {
  Candidate &device = devices.front();
  auto session = device.open();
  session = device.open();
  trySteps(device, *session, device.subject.samples[0]);
}

TEST_P(Driver, LoadsWhatItSaved) {
  for (Candidate &device : devices) {
    nn::run::TemporaryFolder folder(testing::TempDir());
    check(nn_compilation_set_cache_directory(
        device.compilation.get(), folder.path().c_str(), nullptr, 0));
    if (!device.open()->driver().savesPrograms)
      GTEST_SKIP() << "the driver saves no programs";
    auto session = device.open();
    for (uint32_t step : device.steps)
      EXPECT_EQ(session->cacheUse(step), NN_CACHE_HIT) << "step " << step;
    trySteps(device, *session, device.subject.samples[0]);
  }
}

/// The whole model, in a burst, with each device step checked against the CPU.
TEST_P(Driver, WorksAgainAfterEachFault) {
  const Candidate &device = devices.front();
  const ModelTables &model = device.tables;
  nn_compilation *compilation = device.compilation.get();
  check(nn_compilation_set_result_checks(compilation, 1));
  check(nn_compilation_finish(compilation));
  nn_execution *execution = nullptr;
  nn_burst *burst = nullptr;
  check(nn_execution_create(compilation, &execution));
  std::shared_ptr<void> ownExecution(execution, nn_execution_free);
  check(nn_burst_create(compilation, 0, &burst));
  std::shared_ptr<void> ownBurst(burst, nn_burst_free);
  Sample values = device.subject.samples[0];
  for (uint32_t i = 0; i < model.header.input_count; ++i) {
    Data &data = values[i].data;
    data.resize(model.slots[i].bytes); // No step may have read it.
    check(nn_execution_set_input(execution, i, data.data(), data.size()));
  }
  for (uint32_t i = 0; i < model.header.output_count; ++i) {
    Data &data = values[model.entry().first_output + i].data;
    check(nn_execution_set_output(execution, i, data.data(), data.size()));
  }

  auto causeAt = [&](uint32_t step) {
    nn_step_report report{};
    report.struct_size = sizeof report;
    check(nn_execution_report_step(execution, step, &report));
    return std::string(report.cause);
  };
  uint32_t step = device.steps.back();
  bool hasCpuVersion = device.subject.reference().region(step).run;
  for (nn_fault fault : {NN_FAULT_LAUNCH, NN_FAULT_ERROR, NN_FAULT_LOST}) {
    check(nn_execution_inject_fault(execution, fault, step));
    if (nn_status status = nn_burst_run(burst, execution); hasCpuVersion)
      check(status);
    EXPECT_NE(causeAt(step), "") << "fault " << fault;
    check(nn_execution_clear_faults(execution));
    check(nn_burst_run(burst, execution));
    for (uint32_t each : device.steps)
      ASSERT_EQ(causeAt(each), "") << "after fault " << fault;
  }
}

} // namespace
