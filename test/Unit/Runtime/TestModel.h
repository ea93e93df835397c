#ifndef NN_TEST_TESTMODEL_H
#define NN_TEST_TESTMODEL_H

#include "Inputs/sum_region.h"
#include "nn/Runtime/driver.h"

#include <array>
#include <deque>
#include <functional>
#include <gmock/gmock.h>

#define EXPECT_OK(call) EXPECT_EQ(call, NN_OK) << nn_last_error()
#define EXPECT_FAILS(call, status, text)                                       \
  do {                                                                         \
    EXPECT_EQ(call, status);                                                   \
    EXPECT_THAT(nn_last_error(), testing::HasSubstr(text));                    \
  } while (false)

using Floats = std::vector<float>;
using Slots = std::vector<uint32_t>;
using Names = std::vector<std::string>;

constexpr int32_t onCpu = NN_CPU_DEVICE, onNpu = 0, onDsp = 1;

std::string readFile(const std::string &path);

template <typename Struct>
Struct sized() {
  Struct result{};
  result.struct_size = sizeof result;
  return result;
}

/// A shape function.
inline int32_t sameShape(nn_context *, const nn_tensor *inputs,
                         nn_tensor *outputs) {
  outputs[0].dims[0] = inputs[0].dims[0];
  return NN_OK;
}

/// A model of float vectors, with a `sim` device named "npu". Slot 0 is its
/// input and slot 1 its output. A second one, "dsp", is there once a step is
/// for it. Tests may change the tables at will.
class TestModel {
public:
  static constexpr uint32_t input = 0, output = 1;

  explicit TestModel(int64_t length = 2);

  uint32_t addSlot(nn_slot_kind kind = NN_SLOT_TEMPORARY, uint32_t flags = 0);
  uint32_t addResident() {
    return addSlot(NN_SLOT_TEMPORARY, NN_SLOT_DEVICE_RESIDENT);
  }
  /// output = addend + the sum of the inputs.
  void addStep(int32_t device, Slots inputs, Slots outputs, float addend);
  /// Runs `code` on the CPU.
  void addStep(nn_region_fn code, Slots inputs, Slots outputs);
  uint32_t addCondition();
  /// Its block is the steps that `addBody` adds.
  void addLoop(Slots inputs, Slots arguments, Slots yields, Slots outputs,
               const std::function<void()> &addBody);
  /// The steps since the last plan become one.
  void endPlan();
  const nn_constant *addConstant(const Floats &values);

  /// Points the header at the tables as they are now.
  nn_model *get();

  nn_model header = sized<nn_model>();
  std::vector<nn_slot> slots;
  std::vector<nn_step> steps;
  std::vector<nn_region> regions;
  std::vector<nn_variant> variants;
  nn_device device = sized<nn_device>();
  std::vector<const char *> deviceOptions, dspOptions;
  std::vector<nn_block> plans;
  nn_entry entry = sized<nn_entry>();

private:
  int64_t length;
  Floats weights;
  std::deque<Slots> slotLists;
  std::deque<nn_constant> constants;
  std::deque<nn_payload> payloads;
  std::deque<nn_block> blocks;
  std::array<nn_device, 2> devices{};
};

using Configure = std::function<void(nn_compilation *)>;

/// Null if the compilation could not finish, and `status` then says why.
nn_compilation *compile(const nn_model *model, const Configure &configure,
                        nn_status &status);
nn_status tryCompile(TestModel &model, const Configure &configure = {});

/// An execution with its input bound to {1, 2}.
class TestRun {
public:
  TestRun() = default;
  explicit TestRun(TestModel &model, const Configure &configure = {})
      : TestRun(model.get(), configure) {}
  explicit TestRun(const nn_model *model, const Configure &configure = {});
  explicit TestRun(const nn_compilation *compilation) { bind(compilation); }
  ~TestRun() { nn_execution_free(execution); }

  nn_status run() {
    return burst ? nn_burst_run(burst, execution) : nn_execution_run(execution);
  }
  /// The output of a run that must succeed.
  Floats result();
  nn_report report() const;
  uint32_t fallback() const { return report().fallback; }
  nn_step_report step(uint32_t index) const;
  Names ranOn() const;

  nn_execution *execution = nullptr;
  nn_burst *burst = nullptr;
  Floats input = {1, 2}, output = {0, 0};

private:
  void bind(const nn_compilation *compilation);
};

#endif // NN_TEST_TESTMODEL_H
