#include "AllocationCount.h"
#include "TestModel.h"

#include <cfenv>
#include <cfloat>
#include <cstring>
#include <thread>

namespace {

struct Api : testing::Test {
  Api() { model.addStep(onCpu, {TestModel::input}, {TestModel::output}, 1); }
  TestModel model;
};

TEST_F(Api, CompilationIsOpenThenFinished) {
  nn_compilation *compilation = nullptr;
  nn_execution *execution = nullptr;
  EXPECT_FAILS(nn_compilation_create(nullptr, &compilation),
               NN_INVALID_ARGUMENT, "`model` is null");
  EXPECT_OK(nn_compilation_create(model.get(), &compilation));
  EXPECT_FAILS(nn_execution_create(compilation, &execution), NN_INVALID_STATE,
               "needs nn_compilation_finish");
  EXPECT_OK(nn_compilation_finish(compilation));
  EXPECT_EQ(nn_compilation_set_threads(compilation, 1), NN_INVALID_STATE);
  EXPECT_EQ(nn_compilation_finish(compilation), NN_INVALID_STATE);
  nn_compilation_free(compilation);
}

TEST_F(Api, BadBindingsAreRefused) {
  nn_execution *execution = nullptr;
  EXPECT_OK(nn_execution_for_model(model.get(), &execution));
  float data[4] = {1, 2};
  auto bindInput = [&](uint32_t index, const void *buffer, size_t bytes) {
    return nn_execution_set_input(execution, index, buffer, bytes);
  };
  EXPECT_FAILS(bindInput(1, data, 8), NN_INVALID_ARGUMENT, "no input 1");
  EXPECT_FAILS(bindInput(0, nullptr, 8), NN_INVALID_ARGUMENT, "null");
  EXPECT_FAILS(bindInput(0, data, 12), NN_INVALID_ARGUMENT,
               "input 0 ('x') is float32[2], which is 8 bytes, but its buffer "
               "has 12");
  EXPECT_FAILS(bindInput(0, reinterpret_cast<char *>(data) + 1, 8),
               NN_INVALID_ARGUMENT, "aligned to 4");
  EXPECT_OK(bindInput(0, data, 8));
  EXPECT_FAILS(nn_execution_run(execution), NN_INVALID_ARGUMENT,
               "output 0 ('y') has no buffer");
  EXPECT_OK(nn_execution_set_output(execution, 0, data + 1, 8));
  EXPECT_FAILS(nn_execution_run(execution), NN_INVALID_ARGUMENT,
               "overlaps input 0");
  EXPECT_OK(nn_execution_set_output(execution, 0, data + 2, 8));
  EXPECT_OK(nn_execution_run(execution));
  EXPECT_THAT(data, testing::ElementsAre(1, 2, 2, 3));
  nn_execution_free(execution);
}

TEST_F(Api, EmptyTensorsNeedNoMemory) {
  TestModel empty(0);
  empty.addStep(onNpu, {TestModel::input}, {TestModel::output}, 1);
  nn_execution *execution = nullptr;
  EXPECT_OK(nn_execution_for_model(empty.get(), &execution));
  EXPECT_OK(nn_execution_set_input(execution, 0, nullptr, 0));
  EXPECT_OK(nn_execution_set_output(execution, 0, nullptr, 0));
  EXPECT_OK(nn_execution_run(execution));
  auto step = sized<nn_step_report>();
  EXPECT_OK(nn_execution_report_step(execution, 0, &step));
  EXPECT_STREQ(step.ran_on, "npu");
  nn_execution_free(execution);
}

TEST_F(Api, DamagedTablesAreRefused) {
  auto expectRefused = [](void (*damage)(TestModel &), const char *text) {
    TestModel broken;
    broken.addStep(onNpu, {TestModel::input}, {broken.addSlot()}, 1);
    broken.addStep(onCpu, {2}, {TestModel::output}, 1);
    damage(broken);
    EXPECT_FAILS(tryCompile(broken), NN_BAD_MODEL, text);
  };
  expectRefused([](auto &m) { m.header.magic = 0; }, "magic");
  expectRefused([](auto &m) { m.header.abi_version = 99; }, "ABI version 99");
  expectRefused([](auto &m) { m.header.arena_bytes = 8; }, "outside the arena");
  expectRefused([](auto &m) { m.steps[0].device = 3; }, "device 3 of 1");
  expectRefused([](auto &m) { m.slots.pop_back(); }, "slot 2 of 2");
  expectRefused([](auto &m) { m.slots[0].dtype = 77; }, "dtype 77");
  expectRefused([](auto &m) { m.slots[0].struct_size = 0; }, "struct_size");
  expectRefused([](auto &m) { m.regions[1].run = nullptr; }, "has no code");
  expectRefused([](auto &m) { m.steps[1].output_count = 0; }, "writes 'y'");
  expectRefused([](auto &m) { m.addStep(onCpu, {}, {0}, 0); }, "overwrites");
  expectRefused([](auto &m) { std::swap(m.steps[0], m.steps[1]); },
                "before it is written");
  expectRefused([](auto &m) { m.slots[2].flags = NN_SLOT_DEVICE_RESIDENT; },
                "stays on 'npu'");
  model.header.architecture = 0;
  EXPECT_FAILS(tryCompile(model), NN_UNSUPPORTED_CPU, "unknown architecture");
}

TEST_F(Api, HugeArenaIsAStatus) {
  model.header.arena_bytes = UINT64_MAX;
  nn_execution *execution = nullptr;
  EXPECT_EQ(nn_execution_for_model(model.get(), &execution), NN_OUT_OF_MEMORY);
}

TEST_F(Api, StructsMayBeLongerOrShorter) {
  struct {
    nn_slot known;
    uint64_t future;
  } longer[2] = {{model.slots[0], 7}, {model.slots[1], 7}};
  longer[0].known.struct_size = longer[1].known.struct_size = sizeof longer[0];
  model.regions[0].struct_size = offsetof(nn_region, scratch_bytes);
  model.regions[0].scratch_bytes = UINT64_MAX;
  nn_model *header = model.get();
  header->slots = &longer[0].known;
  EXPECT_EQ(TestRun(header).result(), (Floats{2, 3}));

  nn_model_info info{};
  EXPECT_FAILS(nn_model_describe(header, &info), NN_INVALID_ARGUMENT,
               "struct_size");
  info.struct_size = offsetof(nn_model_info, name);
  EXPECT_OK(nn_model_describe(header, &info));
  EXPECT_EQ(info.step_count, 1U);
  EXPECT_EQ(info.name, nullptr);
}

TEST_F(Api, VariantFollowsTheCpusFeatures) {
  Configure withoutAvx2 = [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_disable_cpu_features(open, NN_CPU_AVX2));
  };
  model.variants.insert(model.variants.begin(),
                        {sizeof(nn_variant), NN_CPU_AVX2, "wide", nullptr});
  nn_status status = NN_OK;
  nn_compilation *compilation = compile(model.get(), withoutAvx2, status);
  auto info = sized<nn_compilation_info>();
  EXPECT_OK(nn_compilation_describe(compilation, &info));
  EXPECT_STREQ(info.variant, "baseline");
  nn_compilation_free(compilation);
  model.variants.pop_back();
  EXPECT_FAILS(tryCompile(model, withoutAvx2), NN_UNSUPPORTED_CPU,
               "needs a CPU with avx2");
}

void divideByThree(void *data, int64_t begin, int64_t end, int64_t) {
  for (int64_t i = begin; i < end; ++i)
    static_cast<volatile float *>(data)[i] =
        static_cast<volatile float *>(data)[i] / 3;
}

TEST_F(Api, RegionsRunInTheStandardFloatMode) {
  model.regions[0].run = [](nn_context *context, const nn_tensor *inputs,
                            nn_tensor *outputs) -> int32_t {
    std::memcpy(outputs[0].data, inputs[0].data, inputs[0].capacity);
    context->parallel_for(context, divideByThree, outputs[0].data, 2);
    return NN_OK;
  };
  TestRun onPool(model), onOwnThread(model, [](nn_compilation *open) {
    auto loop = [](void *, nn_task task, void *args, int64_t count) {
      std::jthread([&] {
        std::fesetround(FE_TOWARDZERO);
        task(args, 0, count, 1);
      }).join();
    };
    EXPECT_OK(nn_compilation_set_parallel_for(open, loop, nullptr, 2));
  });
  for (TestRun *run : {&onPool, &onOwnThread}) {
    run->input[1] = FLT_MIN;
    std::fenv_t original;
    std::fegetenv(&original);
    std::fesetround(FE_TOWARDZERO);
#ifdef __x86_64__
    constexpr unsigned flushDenormals = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flushDenormals);
#endif
    Floats result = run->result();
    float afterwards = 1;
    divideByThree(&afterwards, 0, 1, 0);
    std::fesetenv(&original);
    EXPECT_EQ(result, (Floats{1.0F / 3, FLT_MIN / 3}));
    EXPECT_LT(afterwards, 1.0F / 3);
  }
}

int32_t keepAboveTwo(nn_context *context, const nn_tensor *inputs,
                     nn_tensor *outputs) {
  auto *values = static_cast<const float *>(inputs[0].data);
  auto *kept =
      static_cast<float *>(context->allocate(context, inputs[0].capacity));
  outputs[0].dims[0] = std::copy_if(values, values + inputs[0].dims[0], kept,
                                    [](float value) { return value > 2; }) -
                       kept;
  outputs[0].data = kept;
  outputs[0].capacity = inputs[0].capacity;
  return NN_OK;
}

TEST_F(Api, DynamicShapesAreSizedOnEveryRun) {
  TestModel dynamic(NN_DYNAMIC);
  uint32_t sum = dynamic.addSlot();
  dynamic.addStep(onNpu, {TestModel::input}, {sum}, 1);
  dynamic.addStep(onCpu, {sum}, {TestModel::output}, 0);
  dynamic.regions[0].infer_shapes = sameShape;
  dynamic.regions[1].infer_shapes = [](auto...) -> int32_t { return NN_OK; };
  dynamic.regions[1].run = keepAboveTwo;
  TestRun run(dynamic);
  EXPECT_FAILS(run.run(), NN_INVALID_ARGUMENT, "set_input_shape");

  Floats input = {5, 1, 6, 7}, output(3);
  int64_t length = 4;
  EXPECT_OK(nn_execution_set_input_shape(run.execution, 0, &length, 1));
  EXPECT_FAILS(run.run(), NN_INVALID_ARGUMENT, "16 bytes");
  EXPECT_OK(nn_execution_set_input(run.execution, 0, input.data(), 16));
  EXPECT_FAILS(run.run(), NN_OUTPUT_TOO_SMALL, "needs 12 bytes");
  auto info = sized<nn_tensor_info>();
  EXPECT_OK(nn_execution_describe_output(run.execution, 0, &info));
  EXPECT_EQ(info.dims[0], 3);

  const void *held = nullptr;
  EXPECT_OK(nn_execution_hold_outputs(run.execution, true));
  EXPECT_OK(run.run());
  EXPECT_OK(nn_execution_get_output(run.execution, 0, &held));
  const auto *values = static_cast<const float *>(held);
  EXPECT_EQ(Floats(values, values + 3), (Floats{6, 7, 8}));

  EXPECT_OK(nn_execution_set_output(run.execution, 0, output.data(), 12));
  size_t whenWarm = allocationCount();
  nn_status status = run.run();
  EXPECT_EQ(allocationCount(), whenWarm);
  EXPECT_OK(status);
  EXPECT_EQ(output, (Floats{6, 7, 8}));
  EXPECT_EQ(run.ranOn(), (Names{"npu", "cpu"}));
}

} // namespace
