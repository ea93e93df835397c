#include "DeviceFixture.h"

namespace {

using GrowingState = ModelFixture;

TEST_F(GrowingState, SendsItsDeviceOnlyWhatItHasGained) {
  static uint64_t sentBytes;
  nn_driver driver = nn_driver_sim;
  driver.copy_to_device = [](nn_driver_call *, void *, void *, const void *,
                             uint64_t bytes) -> int32_t {
    sentBytes += bytes;
    return NN_OK;
  };
  driver.copy_part_to_device = [](nn_driver_call *, void *, void *, uint64_t,
                                  const void *, uint64_t bytes) -> int32_t {
    sentBytes += bytes;
    return NN_OK;
  };
  driver.execute = [](auto...) -> int32_t { return NN_OK; };
  model.device.driver = &driver;
  uint32_t past = model.addSlot(NN_SLOT_STATE_IN, NN_SLOT_GROWS);
  uint32_t gained =
      model.addSlot(NN_SLOT_STATE_OUT, NN_SLOT_GROWS | NN_SLOT_APPENDS);
  const int64_t anyLength = NN_DYNAMIC;
  model.slots[past].dims = &anyLength;
  model.addStep(onCpu, {TestModel::input}, {gained}, 0);
  model.addStep(onNpu, {past}, {TestModel::output}, 0);

  TestRun run(model, withoutChecks);
  auto countSent = [&] {
    sentBytes = 0;
    EXPECT_OK(run.run());
    return sentBytes;
  };
  // Now and then it outgrows its memory there.
  int wholeCopies = 0;
  for (int i = 0; i < 1000; ++i)
    wholeCopies += countSent() > 2 * sizeof(float);
  EXPECT_LT(wholeCopies, 20);
  EXPECT_OK(nn_execution_truncate_state(run.execution, 100));
  EXPECT_EQ(countSent(), 0);
  EXPECT_EQ(countSent(), 2 * sizeof(float));
}

} // namespace
