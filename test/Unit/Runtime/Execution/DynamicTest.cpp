// Sizes that are known only at run time, and loops.

#include "AllocationCount.h"
#include "Run.h"
#include "Runtime/Device/RegionContext.h"
#include "TestModel.h"

#include <numeric>

using nn::runtime::RegionContext;

namespace {

/// y = x + 3: a device step, a step that only checks, and a CPU step.
struct Dynamic : testing::Test {
  Dynamic() {
    uint32_t sum = model.addSlot();
    model.addStep(onNpu, {TestModel::input}, {sum}, 1);
    model.addStep(onNpu, {sum}, {}, 0);
    model.addStep(onCpu, {sum}, {TestModel::output}, 2);
    model.regions[0].infer_shapes = model.regions[2].infer_shapes = sameShape;
  }

  nn_status runAt(TestRun &run, int64_t length, size_t room) {
    EXPECT_OK(nn_execution_set_input_shape(run.execution, 0, &length, 1));
    EXPECT_OK(nn_execution_set_input(run.execution, 0,
                                     length ? x.data() : nullptr, 4 * length));
    EXPECT_OK(nn_execution_set_output(run.execution, 0,
                                      room ? y.data() : nullptr, 4 * room));
    size_t before = allocationCount();
    nn_status status = run.run();
    allocations = allocationCount() - before;
    return status;
  }

  TestModel model{NN_DYNAMIC};
  Floats x = {1, 2, 3, 4}, y = Floats(4);
  size_t allocations = 0;
};

TEST_F(Dynamic, SmallerRunsAllocateNothingWhateverTheirBuffer) {
  TestRun run(model);
  EXPECT_OK(runAt(run, 4, 4));
  EXPECT_EQ(y, (Floats{4, 5, 6, 7}));
  for (int64_t length : {3, 0, 4, 1}) {
    for (size_t room : {0, 2, 4}) {
      EXPECT_EQ(runAt(run, length, room),
                int64_t(room) < length ? NN_OUTPUT_TOO_SMALL : NN_OK);
      EXPECT_EQ(allocations, 0);
      auto info = sized<nn_tensor_info>();
      EXPECT_OK(nn_execution_describe_output(run.execution, 0, &info));
      EXPECT_EQ(info.bytes, 4 * length);
      EXPECT_EQ(run.ranOn(), (Names{"npu", "npu", "cpu"}));
    }
  }
}

TEST_F(Dynamic, ProvenStepIsCheckedOnEachNewShapeUntilItHasSeenMany) {
  TestRun run(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_result_checks(open, 0));
  });
  x.resize(100);
  y.resize(100);
  auto isCheckedAt = [&](int64_t length) {
    ++x[0];
    EXPECT_OK(runAt(run, length, y.size()));
    return run.step(0).is_checked;
  };
  for (int i = 0; i < 128; ++i)
    isCheckedAt(100);
  for (int64_t length = 1; length < 64; ++length) {
    ASSERT_TRUE(isCheckedAt(length));
    ASSERT_FALSE(isCheckedAt(length));
  }
  EXPECT_FALSE(isCheckedAt(70));
}

TEST_F(Dynamic, EmptyTensorsSurviveFaults) {
  for (nn_fault fault : {NN_FAULT_NONE, NN_FAULT_ERROR, NN_FAULT_LOST}) {
    TestRun run(model);
    if (fault != NN_FAULT_NONE)
      EXPECT_OK(nn_execution_inject_fault(run.execution, fault, 0));
    EXPECT_OK(runAt(run, 0, 0));
    EXPECT_STREQ(run.step(0).ran_on, fault ? "cpu" : "npu");
  }
}

TEST_F(Dynamic, BadValuesAndSizesAreTheCallersAndLeaveItUsable) {
  model.regions[0].infer_shapes = [](nn_context *context,
                                     const nn_tensor *inputs,
                                     nn_tensor *outputs) -> int32_t {
    if (inputs[0].dims[0] != 3)
      return sameShape(context, inputs, outputs);
    context->format_error(context, "node '100%%d': size %d", inputs[0].dims);
    return NN_INVALID_ARGUMENT;
  };
  TestRun run(model);
  EXPECT_FAILS(runAt(run, 3, 4), NN_INVALID_ARGUMENT, "node '100%d': size 3");
  EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);
  x[2] = -1;
  EXPECT_FAILS(runAt(run, 4, 4), NN_INVALID_ARGUMENT, "is negative at 2");
  EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);
  int64_t huge = int64_t{1} << 31;
  EXPECT_FAILS(nn_execution_set_input_shape(run.execution, 0, &huge, 1),
               NN_INVALID_ARGUMENT, "above 2147483647");
  EXPECT_OK(runAt(run, 2, 4));
  EXPECT_EQ(y, (Floats{4, 5, 0, 0}));
}

TEST_F(Dynamic, LoopTimeoutEndsTheRunWithoutFallback) {
  // It loops for ever at size 3, and for a while at any other.
  model.regions[2].run = [](nn_context *context, const nn_tensor *inputs,
                            nn_tensor *outputs) -> int32_t {
    int64_t clock = 0;
    for (int pass = 0; pass < 1000; pass += inputs[0].dims[0] != 3)
      if (context->loop_expired(context, &clock))
        return NN_DEADLINE_MISSED;
    return sum_region(context, inputs, outputs);
  };
  TestRun run(model);
  EXPECT_OK(nn_execution_set_loop_timeout(run.execution, 1000));
  EXPECT_FAILS(runAt(run, 3, 4), NN_DEADLINE_MISSED, "step 2 on 'cpu'");
  EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);
  EXPECT_OK(nn_execution_set_loop_timeout(run.execution, 0));
  EXPECT_OK(runAt(run, 4, 4));
  EXPECT_EQ(y, (Floats{4, 5, 6, 7}));
}

TEST_F(Dynamic, FirstAbiVersionStillRuns) {
  model.header.abi_version = 1;
  TestRun run(model);
  EXPECT_OK(runAt(run, 1, 1));
  EXPECT_EQ(y[0], 4);
}

TEST_F(Dynamic, ToolChoosesInputSizesAndSizesOutputs) {
  // Random values may be negative.
  for (nn_region &region : model.regions)
    region.run = [](auto...) -> int32_t { return NN_OK; };
  nn::run::Options options;
  options.cpuOnly = true;
  nn::run::Result result = nn::run::runModel(model.get(), options);
  EXPECT_EQ(result.outputPorts[0].type, "float32[64]");
}

TEST(Reserve, KeepsContentsAndGrowsGeometricallyWithinARun) {
  RegionContext context;
  constexpr int count = 10000;
  size_t before = allocationCount();
  int *values = nullptr;
  for (int i = 0; i < count; ++i) {
    values =
        static_cast<int *>(context.reserve(&context, 5, sizeof(int) * (i + 1)));
    values[i] = i;
  }
  EXPECT_LT(allocationCount() - before, 30);
  EXPECT_EQ(context.reserve(&context, 5, UINT64_MAX), nullptr);
  EXPECT_EQ(context.reserve(&context, 5, sizeof(int) * count), values);
  EXPECT_EQ(std::accumulate(values, values + count, 0),
            count * (count - 1) / 2);
  EXPECT_EQ(uintptr_t(values) % NN_ALIGNMENT, 0);
  EXPECT_NE(context.reserve(&context, 0, 0), nullptr);
}

TEST(Reserve, ABufferThatGrowsWithEachRunSeldomMoves) {
  RegionContext context;
  context.reserve(&context, 0, 1000);
  size_t before = allocationCount();
  for (uint64_t bytes = 1001; bytes < 200'000; ++bytes) {
    context.beginRun();
    context.reserve(&context, 0, bytes);
  }
  EXPECT_EQ(allocationCount() - before, 4);
}

TEST(FormatError, CutsALongText) {
  auto failAtLength = [](nn_context *context, const nn_tensor *,
                         nn_tensor *) -> int32_t {
    int64_t values[] = {INT64_MIN, 7};
    context->format_error(context, (std::string(505, 'a') + "%d%d").c_str(),
                          values);
    return NN_FAILED;
  };
  nn::runtime::BlockPool arena;
  EXPECT_EQ(RegionContext().call(failAtLength, nullptr, nullptr, arena),
            NN_FAILED);
  EXPECT_EQ(nn_last_error(), std::string(505, 'a') + "-92233");
}

} // namespace
