#include "Lanes.h"

namespace nn::runtime {

void Lanes::beginPlan(uint32_t index) {
  const Plan &plan = tensors.entry->planList[index];
  report.setPlan(index, plan);
  tensors.beginPlan(plan);
}

nn_status Lanes::beginRun() {
  uint32_t last = tensors.entry->planList.size() - 1;
  for (uint32_t index = 0; index < last; ++index)
    for (uint32_t device : tensors.entry->planList[index].devices)
      report.addAbsence(device,
                        base.isEnabled(device)
                            ? "the program has no driver for it"
                            : switchedOffText,
                        /*isFallback=*/base.isEnabled(device));
  beginPlan(last);
  return NN_OK;
}

} // namespace nn::runtime
