#include "DeviceFixture.h"

#include <sys/mman.h>

namespace {

using OwnedMemory = std::unique_ptr<nn_memory, decltype(&nn_memory_free)>;

struct Memories : DeviceFixture {
  static OwnedMemory onDevice(const SharedCompilation &compilation,
                              nn_direction direction) {
    nn_memory *memory = nullptr;
    EXPECT_OK(nn_memory_on_device(compilation.get(), direction, 0, &memory));
    return {memory, nn_memory_free};
  }
  static void bind(TestRun &run, const OwnedMemory &input,
                   const OwnedMemory &output) {
    EXPECT_OK(
        nn_execution_set_memory(run.execution, NN_INPUT, 0, input.get(), 0, 8));
    EXPECT_OK(nn_execution_set_memory(run.execution, NN_OUTPUT, 0, output.get(),
                                      0, 8));
  }
  static Floats read(const OwnedMemory &memory) {
    Floats values(2);
    EXPECT_OK(nn_memory_read(memory.get(), values.data(), 8));
    return values;
  }

  /// The answer to the answer: the model gives 2x + 11112.
  const Floats secondAnswer = {33340, 33344};
};

TEST_F(Memories, FileHoldsInputAndOutput) {
  int file = memfd_create("tensors", 0);
  Floats contents = {0, 1, 2, 0, 0};
  ASSERT_EQ(write(file, contents.data(), 20), 20);
  nn_memory *readOnly = nullptr, *writable = nullptr;
  EXPECT_FAILS(nn_memory_from_descriptor(file, 4, SIZE_MAX, 1, &writable),
               NN_INVALID_ARGUMENT, "a file of 20");
  EXPECT_OK(nn_memory_from_descriptor(file, 4, 8, 0, &readOnly));
  EXPECT_OK(nn_memory_from_descriptor(file, 0, 20, 1, &writable));
  TestRun run(model);
  EXPECT_FAILS(
      nn_execution_set_memory(run.execution, NN_OUTPUT, 0, readOnly, 0, 8),
      NN_INVALID_ARGUMENT, "read-only");
  EXPECT_FAILS(nn_execution_set_memory(run.execution, NN_OUTPUT, 0, writable,
                                       SIZE_MAX - 3, 8),
               NN_INVALID_ARGUMENT, "do not fit");
  EXPECT_OK(
      nn_execution_set_memory(run.execution, NN_INPUT, 0, readOnly, 0, 8));
  EXPECT_OK(
      nn_execution_set_memory(run.execution, NN_OUTPUT, 0, writable, 12, 8));
  nn_memory_free(readOnly);
  nn_memory_free(writable);
  EXPECT_OK(run.run());
  ASSERT_EQ(pread(file, contents.data(), 20, 0), 20);
  EXPECT_EQ(contents, (Floats{0, 1, 2, answer[0], answer[1]}));
  close(file);
}

TEST_F(Memories, TensorStaysOnTheDeviceBetweenRuns) {
  static int copies;
  nn_driver counting = nn_driver_sim;
  counting.copy_to_device = [](auto... arguments) {
    return ++copies, nn_driver_sim.copy_to_device(arguments...);
  };
  counting.copy_from_device = [](auto... arguments) {
    return ++copies, nn_driver_sim.copy_from_device(arguments...);
  };
  SharedCompilation compilation = finish([&](nn_compilation *open) {
    withoutChecks(open);
    nn_compilation_set_driver(open, "sim", &counting);
  });
  OwnedMemory a = onDevice(compilation, NN_INPUT),
              b = onDevice(compilation, NN_OUTPUT);
  TestRun run(compilation.get());
  bind(run, a, b);
  EXPECT_FAILS(run.run(), NN_INVALID_STATE, "holds nothing");
  EXPECT_OK(nn_memory_write(a.get(), run.input.data(), 8));
  EXPECT_OK(run.run());
  bind(run, b, a);
  copies = 0;
  EXPECT_OK(run.run());
  EXPECT_EQ(copies, 4); // Only the inputs and outputs of the two CPU steps.
  EXPECT_EQ(read(b), answer);
  EXPECT_EQ(read(a), secondAnswer);
}

TEST_F(Memories, FallbackFetchesAnInputUnlessItsOnlyCopyWasLost) {
  for (const Configure &configure :
       {Configure(inProcess), Configure(isolate)}) {
    for (nn_fault fault : {NN_FAULT_ERROR, NN_FAULT_LOST}) {
      for (uint32_t step : {0, 2, 4}) {
        SharedCompilation compilation = finish([&](nn_compilation *open) {
          configure(open);
          withoutChecks(open);
        });
        OwnedMemory a = onDevice(compilation, NN_INPUT),
                    b = onDevice(compilation, NN_OUTPUT);
        TestRun run(compilation.get());
        EXPECT_OK(nn_memory_write(a.get(), run.input.data(), 8));
        bind(run, a, b);
        EXPECT_OK(run.run());
        bind(run, b, a);
        EXPECT_OK(nn_execution_inject_fault(run.execution, fault, step));
        if (fault == NN_FAULT_LOST) {
          EXPECT_FAILS(run.run(), NN_DEVICE_LOST, "only copy");
          EXPECT_EQ(nn_memory_read(a.get(), run.output.data(), 8),
                    NN_INVALID_STATE);
          EXPECT_FAILS(run.run(), NN_DEVICE_LOST, "only copy");
          EXPECT_OK(nn_memory_write(b.get(), answer.data(), 8));
        }
        EXPECT_OK(run.run());
        EXPECT_EQ(read(a), secondAnswer);
      }
    }
  }
}

TEST_F(Memories, WrongOutputNeverStaysOnTheDevice) {
  SharedCompilation compilation = finish();
  OwnedMemory a = onDevice(compilation, NN_INPUT),
              b = onDevice(compilation, NN_OUTPUT);
  TestRun run(compilation.get());
  EXPECT_OK(nn_memory_write(a.get(), run.input.data(), 8));
  bind(run, a, b);
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CORRUPT, 4));
  EXPECT_OK(run.run());
  bind(run, b, a);
  EXPECT_OK(run.run());
  EXPECT_EQ(read(a), secondAnswer);
}

} // namespace
