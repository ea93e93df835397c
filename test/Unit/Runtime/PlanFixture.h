#ifndef NN_TEST_PLANFIXTURE_H
#define NN_TEST_PLANFIXTURE_H

#include "DeviceFixture.h"

/// Four plans: for both devices, for each, and for none. Each has a loop of
/// three passes, whose body is a wave and whose values stay on the devices.
struct PlanFixture : ModelFixture {
  enum : uint32_t { both, npuAlone, dspAlone, cpuAlone };
  /// Those of the first plan that are for a device.
  enum : uint32_t { npuInLoop = 3, dspInLoop, npuAtEnd };

  PlanFixture() {
    for (auto [first, second] : {std::pair(onNpu, onDsp),
                                 {onNpu, onCpu},
                                 {onCpu, onDsp},
                                 {onCpu, onCpu}})
      addPlan(first, second);
    answer = {135, 137};
  }

  void expectPlan(TestRun &run, uint32_t plan, nn_fallback rung) {
    EXPECT_EQ(run.result(), answer);
    EXPECT_EQ(run.report().plan, plan) << run.report().cause;
    EXPECT_EQ(run.fallback(), rung) << run.report().cause;
  }

private:
  /// Gives a condition, and the passes so far.
  static int32_t count(float passes, nn_tensor *outputs) {
    *static_cast<bool *>(outputs[0].data) = passes < 3;
    *static_cast<float *>(outputs[1].data) = passes;
    return NN_OK;
  }

  void addPlan(int32_t first, int32_t second) {
    auto passed = [&] {
      return model.addSlot(NN_SLOT_TEMPORARY, NN_SLOT_OWN_MEMORY);
    };
    auto carried = [&](int32_t device) {
      return device == onCpu ? model.addSlot() : model.addResident();
    };
    uint32_t enters = model.addCondition(), goesOn = model.addCondition();
    uint32_t zero = model.addSlot(), nextCount = model.addSlot();
    Slots arguments = {passed(), passed(), passed()},
          results = {passed(), passed(), passed()};
    uint32_t nextA = carried(first), nextB = carried(second);

    model.addStep([](nn_context *, const nn_tensor *,
                     nn_tensor *outputs) { return count(0, outputs); },
                  {}, {enters, zero});
    model.addLoop(
        {enters, zero, TestModel::input, TestModel::input}, arguments,
        {goesOn, nextCount, nextA, nextB}, results, [&] {
          model.addStep(
              [](nn_context *, const nn_tensor *inputs, nn_tensor *outputs) {
                return count(*static_cast<float *>(inputs[0].data) + 1,
                             outputs);
              },
              {arguments[0]}, {goesOn, nextCount});
          model.addStep(first, {arguments[1]}, {nextA}, 1);
          model.steps.back().flags = first == onCpu ? 0 : NN_STEP_OVERLAPS;
          model.addStep(second, {arguments[2]}, {nextB}, 10);
          model.steps.back().flags = second == onCpu ? 0 : NN_STEP_OVERLAPS;
        });
    model.addStep(first, {results[1], results[2]}, {TestModel::output}, 100);
    model.endPlan();
  }
};

#endif // NN_TEST_PLANFIXTURE_H
