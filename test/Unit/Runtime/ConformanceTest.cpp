// What every driver must do, in process and isolated.

#include "DeviceFixture.h"
#include "Drivers/BuiltIn.h"
#include "Isolation/HostedDriver.h"
#include "LocalDriver.h"

#include <random>
#include <thread>

using namespace nn::runtime;

namespace {

struct Driver {
  std::string name, library;
};

std::ostream &operator<<(std::ostream &out, const Driver &driver) {
  return out << driver.name;
}

const std::vector<Driver> ownDrivers = {
    {"sim", ""}, {"sum", NN_TEST_INPUTS "/sum_driver.so"}};

/// NN_DRIVER=NAME=FILE adds a plug-in.
std::vector<Driver> allDrivers() {
  std::vector<Driver> drivers = ownDrivers;
  if (const char *asked = getenv("NN_DRIVER")) {
    std::string text = asked;
    drivers.push_back(
        {text.substr(0, text.find('=')), text.substr(text.find('=') + 1)});
  }
  return drivers;
}

struct WithDriver : DeviceFixture,
                    testing::WithParamInterface<std::tuple<Driver, bool>> {
  const Driver &driver = std::get<0>(GetParam());
  const bool isIsolated = std::get<1>(GetParam());
};

/// The rules that need no payload of the driver's own.
struct Conformance : WithDriver {
  Conformance() { settings.hostPath = NN_TEST_HOST; }

  std::unique_ptr<DriverLink>
  open(const std::vector<const char *> &options = {},
       nn_status expected = NN_OK) {
    DriverSource source{driver.name.c_str(), builtInDriver(driver.name.c_str()),
                        driver.library};
    auto link = isIsolated ? makeHostedDriver(source, settings)
                           : std::make_unique<LocalDriver>(source);
    EXPECT_EQ(link->open(options, never, identity), expected)
        << nn_last_error();
    return link;
  }

  DeviceSettings settings;
  DriverIdentity identity;
};

INSTANTIATE_TEST_SUITE_P(Drivers, Conformance,
                         testing::Combine(testing::ValuesIn(allDrivers()),
                                          testing::Bool()));

TEST_P(Conformance, DescribesItselfAndOpensTwiceAtOnce) {
  auto first = open(), again = open();
  EXPECT_EQ(identity.name, driver.name);
  EXPECT_NE(identity.version, "");
}

TEST_P(Conformance, NamesAnUnknownOption) {
  open({"no_such_option", "1"}, NN_INVALID_ARGUMENT);
  EXPECT_THAT(nn_last_error(), testing::HasSubstr("no_such_option"));
}

TEST_P(Conformance, DoesNotSupportAForeignPayload) {
  auto link = open();
  ASSERT_FALSE(HasFailure());
  for (uint64_t bytes : {0, 1, 4096}) {
    std::vector<char> junk(bytes, 'x');
    auto payload = sized<nn_driver_payload>();
    payload.data = junk.data();
    payload.bytes = bytes;
    void *program = nullptr;
    EXPECT_OK(link->prepare(payload, {}, NN_FAULT_NONE, never, program));
    EXPECT_EQ(program, nullptr);
  }
}

TEST_P(Conformance, MemoriesKeepTheirBytesOnSeveralThreads) {
  auto link = open();
  ASSERT_FALSE(HasFailure());
  auto roundTrips = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (size_t bytes : {1, 63, 4097}) {
      std::vector<uint8_t> sent(bytes), received(bytes);
      std::ranges::generate(sent, std::ref(random));
      void *memory = nullptr;
      ASSERT_EQ(link->allocate(bytes, memory), NN_OK) << nn_last_error();
      EXPECT_OK(link->upload(memory, sent.data(), bytes));
      EXPECT_OK(link->download(memory, received.data(), bytes));
      EXPECT_EQ(received, sent);
      link->release(memory);
    }
  };
  std::jthread one(roundTrips, 1), other(roundTrips, 2);
}

/// For the drivers that take the test model's payloads.
using StepConformance = WithDriver;

INSTANTIATE_TEST_SUITE_P(Drivers, StepConformance,
                         testing::Combine(testing::ValuesIn(ownDrivers),
                                          testing::Bool()));

TEST_P(StepConformance, MatchesTheCpuAndSurvivesEachFault) {
  model.device.driver_name = driver.name.c_str();
  SharedCompilation compilation = finish([&](nn_compilation *open) {
    if (!driver.library.empty())
      EXPECT_OK(nn_compilation_set_driver_library(open, driver.name.c_str(),
                                                  driver.library.c_str()));
    if (isIsolated)
      isolate(open);
    EXPECT_OK(nn_compilation_set_result_checks(open, 1));
  });
  TestRun run(compilation.get());
  for (nn_fault fault :
       {NN_FAULT_LAUNCH, NN_FAULT_ERROR, NN_FAULT_CORRUPT, NN_FAULT_LOST}) {
    EXPECT_OK(nn_execution_inject_fault(run.execution, fault, 2));
    // The check has copied step 0's outputs to the host, so a loss costs no
    // tensor.
    Names ranOn = withoutStep2;
    ranOn[4] = fault == NN_FAULT_LOST ? "cpu" : "npu";
    expectRun(run, NN_FALLBACK_STEP, ranOn);
    EXPECT_OK(nn_execution_clear_faults(run.execution));
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
  }
}

} // namespace
