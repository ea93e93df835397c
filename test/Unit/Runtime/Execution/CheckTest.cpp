#include "AllocationCount.h"
#include "DeviceFixture.h"
#include "Runtime/Device/CheckHistory.h"
#include "Runtime/Device/Tolerances.h"
#include "Runtime/Execution/Devices/CheckSampler.h"

#include <cfloat>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

using nn::runtime::CheckHistory;
using testing::HasSubstr;

namespace {

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

Configure checking(double share) {
  return [=](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_result_checks(open, share));
  };
}

struct ResultChecks : DeviceFixture {
  /// Each run has an input of its own.
  void runOnNewInputs(TestRun &run, int count) {
    for (int i = 0; i < count; ++i) {
      run.input[0] = ++lastInput;
      ASSERT_EQ(run.result(), (Floats{11112 + 2 * lastInput, answer[1]}));
    }
  }
  void prove(TestRun &run) {
    runOnNewInputs(run, 2 * CheckHistory::inputsNeeded);
  }

  /// `sim`, but `spoil` may change the first output of each step.
  Configure spoiling(std::function<void(Floats &)> how, double share = -1) {
    spoil = std::move(how);
    driver.execute = [](nn_driver_call *call, void *device, void *program,
                        const nn_driver_tensor *inputs,
                        const nn_driver_tensor *outputs) {
      if (int32_t status =
              nn_driver_sim.execute(call, device, program, inputs, outputs))
        return status;
      Floats values(2);
      nn_driver_sim.copy_from_device(call, device, outputs->memory,
                                     values.data(), 8);
      spoil(values);
      return nn_driver_sim.copy_to_device(call, device, outputs->memory,
                                          values.data(), 8);
    };
    return [=, this](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_driver(open, "sim", &driver));
      if (share >= 0)
        checking(share)(open);
    };
  }

  static inline std::function<void(Floats &)> spoil;
  nn_driver driver = nn_driver_sim;
  float lastInput = 2;
};

TEST_F(ResultChecks, CorruptionIsSilentOnlyWithoutThem) {
  TestRun run(model, withoutChecks);
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CORRUPT, 4));
  EXPECT_NE(run.result(), answer);
  EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);

  for (uint32_t step : {0, 2, 4}) {
    SharedCompilation compilation = finish();
    TestRun checked(compilation.get());
    EXPECT_OK(
        nn_execution_inject_fault(checked.execution, NN_FAULT_CORRUPT, step));
    Names expected = asPlanned;
    expected[step] = "cpu";
    expectRun(checked, NN_FALLBACK_STEP, expected);
    EXPECT_THAT(checked.step(step).cause, HasSubstr("mismatch: element 0"));
    EXPECT_EQ(healthOf(compilation).mismatches, 1);
  }
}

TEST_F(ResultChecks, RepeatedOrUniformInputsProveNothing) {
  TestRun run(model, checking(0));
  for (int i = 0; i < 200; ++i) {
    run.input = {float(i), float(i)};
    EXPECT_OK(run.run());
    ASSERT_TRUE(run.step(0).is_checked);
  }
  for (int i = 0; i < 200; ++i) {
    run.input = {1, 2};
    EXPECT_OK(run.run());
  }
  EXPECT_FALSE(run.step(0).is_checked);
  for (uint32_t i = 1; i < CheckHistory::inputsNeeded; ++i) {
    runOnNewInputs(run, 1);
    ASSERT_TRUE(run.step(0).is_checked);
  }
  prove(run);
  EXPECT_FALSE(run.step(0).is_checked);
}

TEST_F(ResultChecks, ProvenStepsAreSampledWithoutAllocating) {
  for (const Configure &configure : {checking(0.25), Configure()}) {
    SharedCompilation compilation = finish(configure);
    TestRun proving(compilation.get()), run(compilation.get());
    prove(proving);
    EXPECT_OK(run.run());
    uint64_t before = healthOf(compilation).checks, runs = 0;
    size_t whenWarm = allocationCount();
    for (; healthOf(compilation).checks < before + 30; ++runs)
      ASSERT_TRUE(run.run() == NN_OK && runs < 10'000'000);
    EXPECT_EQ(allocationCount(), whenWarm);
    if (configure)
      EXPECT_NEAR(runs, 40, 3);
  }
}

TEST(CheckSampler, SpendsUnderTwoPercent) {
  nn::runtime::CheckSampler sampler;
  int64_t total = 0, inChecks = 0;
  sampler.charge(900);
  sampler.charge(3'600'000'000'000); // The process was suspended.
  for (int run = 0; run < 1'000'000; ++run) {
    total += 100;
    if (!sampler.claimCheck()) {
      sampler.earn(100);
      continue;
    }
    inChecks += 800;
    sampler.charge(900);
  }
  EXPECT_GT(inChecks, total / 100);
  EXPECT_LT(inChecks, total / 50);
}

TEST(CheckSampler, GivesEachCheckToOneThread) {
  nn::runtime::CheckSampler sampler;
  sampler.charge(10);
  sampler.earn(1000);
  EXPECT_TRUE(sampler.claimCheck());
  EXPECT_FALSE(sampler.claimCheck());
}

TEST_F(ResultChecks, DeviceThatIsWrongOnOneInputInFiveIsNeverBelieved) {
  std::mt19937 random = seeded(0);
  for (int trial = 0; trial < 50; ++trial) {
    TestRun run(model, spoiling([&](Floats &values) {
                  values[0] += random() % 5 == 0 ? 100 : 0;
                }));
    runOnNewInputs(run, 400);
  }
}

TEST_F(ResultChecks, NorIsOneWhoseFaultFollowsItsDataWhileThreadsShareIt) {
  for (int inputCount : {5, 60, 1000}) {
    SharedCompilation compilation = finish(spoiling([](Floats &values) {
      values[1] += int(values[0]) % 5 == 0 ? 100 : 0;
    }));
    std::array<std::jthread, 4> threads;
    for (std::jthread &thread : threads)
      thread = std::jthread([&] {
        TestRun run(compilation.get());
        // Each input stays for long enough to be believed.
        for (int i = 0; i < 4000; ++i) {
          float x = run.input[0] = float(i / 50 % inputCount);
          ASSERT_EQ(run.result(), (Floats{11112 + 2 * x, answer[1]}));
        }
      });
  }
}

TEST_F(ResultChecks, StepThatWasOnceWrongStaysChecked) {
  SharedCompilation compilation = finish([](nn_compilation *open) {
    checking(0)(open);
    EXPECT_OK(nn_compilation_set_quarantine(open, 1, 1, 1));
  });
  TestRun caught(compilation.get()), later(compilation.get());
  for (nn_fault fault : {NN_FAULT_CORRUPT, NN_FAULT_CRASH}) {
    EXPECT_OK(nn_execution_inject_fault(caught.execution, fault, 2));
    EXPECT_EQ(caught.result(), answer);
  }
  prove(later);
  EXPECT_EQ(later.ranOn(), asPlanned);
  EXPECT_FALSE(later.step(0).is_checked);
  EXPECT_TRUE(later.step(2).is_checked);
}

/// The first output of step 0 is one that stays on the device.
TEST_F(ResultChecks, NanAndInfinityAreCaughtOnAnyRun) {
  for (float bad : {NAN, INFINITY, -INFINITY}) {
    bool strikes = false;
    TestRun run(model, spoiling(
                           [&](Floats &values) {
                             if (std::exchange(strikes, false))
                               values[1] = bad;
                           },
                           0));
    prove(run);
    ASSERT_FALSE(run.step(0).is_checked);
    strikes = true;
    runOnNewInputs(run, 1);
    EXPECT_EQ(run.ranOn(), (Names{"cpu", "cpu", "npu", "cpu", "npu"}));
  }
}

TEST_F(ResultChecks, NanInputsAccuseNobody) {
  bool flushes = false;
  SharedCompilation compilation = finish(spoiling([&](Floats &values) {
    if (flushes && std::isnan(values[0]))
      values[0] = 0;
  }));
  TestRun run(compilation.get());
  run.input[0] = NAN;
  EXPECT_TRUE(std::isnan(run.result()[0]));
  EXPECT_EQ(run.ranOn(), asPlanned);
  flushes = true;
  EXPECT_TRUE(std::isnan(run.result()[0]));
  EXPECT_THAT(run.step(0).cause, HasSubstr("cannot tell"));
  EXPECT_EQ(healthOf(compilation).mismatches, 0);
  EXPECT_EQ(healthOf(compilation).failed_runs, 0);
}

TEST_F(ResultChecks, StepThatIsOftenInDoubtStaysChecked) {
  auto flushNan = [](Floats &values) {
    if (std::isnan(values[0]))
      values[0] = 0;
  };
  for (int inconclusiveChecks : {1, 8}) {
    TestRun run(model, spoiling(flushNan, 0));
    run.input[0] = NAN;
    for (int i = 0; i < inconclusiveChecks; ++i)
      EXPECT_TRUE(std::isnan(run.result()[0]));
    prove(run);
    EXPECT_EQ(run.step(0).is_checked, inconclusiveChecks == 8);
  }
}

TEST_F(ResultChecks, DeviceMayWidenTheToleranceAndKeepsItsResult) {
  model.deviceOptions = {"nn.tolerance.float32.relative", "1"};
  TestRun run(model, checking(1));
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CORRUPT, 4));
  EXPECT_NE(run.result(), answer);
  EXPECT_TRUE(run.step(4).is_checked);
  model.deviceOptions = {"nn.tolerance.float32.relative", "-1"};
  EXPECT_FAILS(tryCompile(model), NN_BAD_MODEL, "bad tolerance");
}

/// One step from vectors of `In` to vectors of `Out`, which the CPU and the
/// device compute each in their own way.
template <typename In, typename Out>
struct Rivals {
  static constexpr int64_t length = 256;
  using Input = std::array<In, length>;
  using Output = std::array<Out, length>;
  using Function = std::function<Output(const Input &)>;
  static inline Function cpuVersion, deviceVersion;

  Rivals(nn_dtype from, nn_dtype to) {
    static const char *const ops[] = {"nn.matmul", "nn.matmul"};
    model.addStep(onNpu, {TestModel::input}, {TestModel::output}, 0);
    model.steps[0].ops = ops;
    model.steps[0].op_count = 2;
    for (auto [slot, dtype] : {std::pair{0, from}, {1, to}}) {
      model.slots[slot].dtype = dtype;
      model.slots[slot].scale = dtype == NN_INT8;
    }
    model.regions[0].run = [](nn_context *, const nn_tensor *in,
                              nn_tensor *out) -> int32_t {
      *static_cast<Output *>(out->data) =
          cpuVersion(*static_cast<Input *>(in->data));
      return NN_OK;
    };
    driver.execute = [](nn_driver_call *call, void *device, void *,
                        const nn_driver_tensor *in,
                        const nn_driver_tensor *out) {
      Input x;
      nn_driver_sim.copy_from_device(call, device, in->memory, &x, sizeof x);
      Output y = deviceVersion(x);
      return nn_driver_sim.copy_to_device(call, device, out->memory, &y,
                                          sizeof y);
    };
  }

  struct Score {
    int pastTolerance = 0, fallbacks = 0;
    uint64_t mismatches = 0;
  };

  Score race(const std::function<Input()> &draw) {
    TestRun run;
    nn_status status = NN_OK;
    SharedCompilation compilation(
        compile(
            model.get(),
            [&](nn_compilation *open) {
              checking(1)(open);
              EXPECT_OK(nn_compilation_set_driver(open, "sim", &driver));
            },
            status),
        nn_compilation_free);
    EXPECT_OK(nn_execution_create(compilation.get(), &run.execution));
    Score score;
    for (int i = 0; i < 100; ++i) {
      Input x = draw();
      Output y, onCpu = cpuVersion(x), onDevice = deviceVersion(x);
      EXPECT_OK(nn_execution_set_input(run.execution, 0, &x, sizeof x));
      EXPECT_OK(nn_execution_set_output(run.execution, 0, &y, sizeof y));
      EXPECT_OK(run.run());
      score.fallbacks += run.fallback() != NN_FALLBACK_NONE;
      score.pastTolerance +=
          nn::runtime::Tolerances().compare({model.slots[1], {}, 0}, &onDevice,
                                            &onCpu, sizeof y) != NN_OK;
    }
    auto health = sized<nn_device_health>();
    EXPECT_OK(nn_compilation_device_health(compilation.get(), "npu", &health));
    score.mismatches = health.mismatches;
    return score;
  }

  /// The device is believed as it is, and no longer once `spoil` has hit it.
  void expectFairness(const std::function<Input()> &draw,
                      const std::function<void(Output &)> &spoil) {
    Score score = race(draw);
    EXPECT_GT(score.pastTolerance, 10);
    EXPECT_EQ(score.fallbacks, 0);
    deviceVersion = [&, right = deviceVersion](const Input &x) {
      Output y = right(x);
      spoil(y);
      return y;
    };
    EXPECT_EQ(race(draw).fallbacks, 100);
  }

  TestModel model{length};
  nn_driver driver = nn_driver_sim;
};

using FloatVector = std::array<float, 256>;

/// Large values, of which the second half cancels the first.
FloatVector drawCancelling() {
  static std::mt19937 random = seeded(0);
  FloatVector x;
  for (size_t i = 0; i < x.size() / 2; ++i)
    x[i + x.size() / 2] = -(x[i] = std::normal_distribution(0.F, 1e3F)(random));
  std::shuffle(x.begin(), x.begin() + x.size() / 2, random);
  return x;
}

float sumUp(const FloatVector &x) {
  return std::accumulate(x.begin(), x.end(), 0.F);
}
float sumDown(const FloatVector &x) {
  return std::accumulate(x.rbegin(), x.rend(), 0.F);
}

TEST(RightDevice, MaySumInAnotherOrder) {
  Rivals<float, float> rivals(NN_FLOAT32, NN_FLOAT32);
  rivals.cpuVersion = [](auto &x) { return FloatVector{sumUp(x)}; };
  rivals.deviceVersion = [](auto &x) { return FloatVector{sumDown(x)}; };
  rivals.expectFairness(drawCancelling, [](auto &y) { y[0] += 10; });
}

TEST(RightDevice, MayBreakATieTheOtherWay) {
  using Indices = std::array<int32_t, 256>;
  Rivals<float, int32_t> rivals(NN_FLOAT32, NN_INT32);
  rivals.cpuVersion = [](auto &x) { return Indices{sumUp(x) > 0 ? 900 : 3}; };
  rivals.deviceVersion = [](auto &x) {
    return Indices{sumDown(x) > 0 ? 900 : 3};
  };
  rivals.expectFairness(drawCancelling, [](auto &y) { y[1] = 1; });
}

TEST(RightDevice, IsNotAccusedOfATieAmongPlainIntegers) {
  using Indices = std::array<int32_t, 256>;
  Rivals<int32_t, int32_t> rivals(NN_INT32, NN_INT32);
  rivals.cpuVersion = [](auto &) { return Indices{3}; };
  rivals.deviceVersion = [](auto &x) { return Indices{x[0] % 2 ? 900 : 3}; };
  auto draw = [token = 0]() mutable { return Indices{++token}; };
  auto score = rivals.race(draw);
  EXPECT_EQ(score.fallbacks, 50);
  EXPECT_EQ(score.mismatches, 0);
  rivals.deviceVersion = [](auto &) { return Indices{1, 2, 3, 4, 5, 6}; };
  EXPECT_GT(rivals.race(draw).mismatches, 0);
}

TEST(RightDevice, MayRoundEachQuantisedLayerItsOwnWay) {
  using Levels = std::array<int8_t, 256>;
  auto layers = [](float nudge) {
    return [=](Levels x) {
      for (size_t stride = 1; stride < 140; stride += 12) {
        Levels y;
        for (size_t i = 0; i < x.size(); ++i) {
          int mix = x[i] + (i & stride ? 1 : -1) * x[(i + stride) % x.size()];
          y[i] = std::clamp(std::floor(0.72F * mix + nudge), -127.F, 127.F);
        }
        x = y;
      }
      return x;
    };
  };
  Rivals<int8_t, int8_t> rivals(NN_INT8, NN_INT8);
  rivals.cpuVersion = layers(0.5);
  rivals.deviceVersion = layers(0.55);
  std::mt19937 random = seeded(0);
  auto draw = [&] {
    Levels x;
    std::ranges::generate(x, [&] { return int(random() % 65) - 32; });
    return x;
  };
  rivals.expectFairness(draw, [](auto &y) { y[7] ^= 0x40; });
  // No further than one element may be, but all of them.
  rivals.deviceVersion = [&](const Levels &x) {
    Levels y = rivals.cpuVersion(x);
    for (int8_t &level : y)
      level += level > 0 ? -25 : 25;
    return y;
  };
  EXPECT_EQ(rivals.race(draw).fallbacks, 100);
}

template <typename Element>
bool matches(nn_dtype dtype, std::vector<Element> onDevice,
             std::vector<Element> onCpu) {
  nn::runtime::Slot slot{};
  slot.dtype = dtype;
  slot.name = "t";
  return nn::runtime::Tolerances().compare(slot, onDevice.data(), onCpu.data(),
                                           onCpu.size() * sizeof(Element)) ==
         NN_OK;
}

TEST(Tolerances, FollowTheType) {
  EXPECT_TRUE(matches<float>(NN_FLOAT32, {100, 0.005, NAN, INFINITY},
                             {100, 0, NAN, INFINITY}));
  EXPECT_FALSE(
      matches<float>(NN_FLOAT32, {100, 0.02, INFINITY}, {100, 0, INFINITY}));
  EXPECT_FALSE(matches<float>(NN_FLOAT32, {NAN}, {1}));
  EXPECT_FALSE(matches<float>(NN_FLOAT32, {1}, {INFINITY}));
  EXPECT_TRUE(matches<uint16_t>(NN_FLOAT16, {0x3c04}, {0x3c00})); // 1.004 and 1
  EXPECT_FALSE(
      matches<uint16_t>(NN_FLOAT16, {0x3c20}, {0x3c00})); // 1.031 and 1
  EXPECT_TRUE(matches<int8_t>(NN_INT8, {-1}, {1}));
  EXPECT_FALSE(matches<uint8_t>(NN_UINT8, {255}, {0}));
  EXPECT_FALSE(matches<int64_t>(NN_INT64, {INT64_MAX}, {INT64_MAX - 1}));
}

TEST(Tolerances, AreNotWidenedByAMask) {
  for (float mask : {-1e4F, -1e9F, -FLT_MAX}) {
    EXPECT_FALSE(matches<float>(NN_FLOAT32, {mask, 5, 2.5}, {mask, 5, 2}));
    EXPECT_TRUE(
        matches<float>(NN_FLOAT32, {mask * 0.99999F, 5, 2.0001}, {mask, 5, 2}));
  }
  EXPECT_TRUE(matches<float>(NN_FLOAT32, {-1e6, 5e4, 3}, {-1e6, 5e4, 2}));
}

TEST(Elements, FindEveryValueThatIsNotFinite) {
  auto isFinite = [](nn_dtype dtype, auto value) {
    std::vector<decltype(value)> values(37);
    values[35] = value;
    return nn::runtime::Elements(dtype, values.data(), 36 * sizeof value)
        .areAllFinite();
  };
  EXPECT_TRUE(isFinite(NN_FLOAT32, -FLT_MAX));
  EXPECT_FALSE(isFinite(NN_COMPLEX64, -INFINITY));
  EXPECT_TRUE(isFinite(NN_FLOAT64, DBL_MAX));
  EXPECT_FALSE(isFinite(NN_COMPLEX128, double(NAN)));
  EXPECT_TRUE(isFinite(NN_FLOAT16, uint16_t(0xfbff)));
  EXPECT_FALSE(isFinite(NN_FLOAT16, uint16_t(0x7c00)));
  EXPECT_TRUE(isFinite(NN_INT32, -1));
}

TEST(Elements, StoreEveryFiniteHalfAsItWasRead) {
  for (uint32_t bits = 0; bits < 0x10000; ++bits) {
    uint16_t half = bits, stored = 0;
    nn::runtime::Elements element(NN_FLOAT16, &half, sizeof half);
    if (!element.areAllFinite())
      continue;
    element.store(&stored, 0, element[0]);
    ASSERT_EQ(stored, half);
  }
}

TEST(ErrorBound, TellsLargeIntegersApart) {
  const int64_t left[] = {INT64_MAX, INT64_MIN, -1},
                right[] = {INT64_MAX - 1, INT64_MAX, 1};
  nn::runtime::Elements got(NN_INT64, left, sizeof left),
      wanted(NN_INT64, right, sizeof right);
  EXPECT_EQ(got.findWideGap(wanted, 0), 1U);
  EXPECT_EQ(got.findWideGap(wanted, 1), UINT64_MAX);
  EXPECT_EQ(got.findWideGap(wanted, 2), 2U);
  EXPECT_FALSE(nn::runtime::ErrorBound().admits(got, wanted, 0));
  EXPECT_TRUE(nn::runtime::ErrorBound{.absolute = 1}.admits(got, wanted, 0));
}

} // namespace
