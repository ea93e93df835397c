// The branches and loops whose blocks hold steps. Their tensors are copied on
// the host, and a carried one that stays on a device only changes its slot.

#include "Launcher.h"

namespace nn::runtime {

bool Launcher::isSet(uint32_t condition) const {
  return *static_cast<const uint8_t *>(tensors.data(condition)) != 0;
}

nn_status Launcher::assign(uint32_t slot, uint32_t source) {
  NN_TRY(lanes.stageCopy(slot, source));
  return tensors.assign(slot, source);
}

nn_status Launcher::runBranch(const Step &step) {
  const nn_block &taken = step.blockList[isSet(step.inputs[0]) ? 0 : 1];
  NN_TRY(runBlock(taken));
  for (uint32_t i = 0; i < step.output_count; ++i)
    NN_TRY(assign(step.outputs[i], taken.yields[i]));
  return NN_OK;
}

nn_status Launcher::runLoop(const Step &step) {
  const nn_block &body = step.blockList.front();
  std::span stacks = step.outputSlots().subspan(body.argument_count);
  const uint32_t *next = body.yields + 1, *items = next + body.argument_count;
  for (uint32_t i = 0; i < body.argument_count; ++i)
    NN_TRY(assign(body.arguments[i], step.inputs[1 + i]));
  std::span empties = model.findEmptyStacks(step);
  for (uint32_t i = 0; i < stacks.size(); ++i)
    NN_TRY(tensors.clearStack(stacks[i], empties[i]));

  int64_t passes = 0, clock = 0;
  for (bool goesOn = isSet(step.inputs[0]); goesOn; ++passes) {
    if (!(step.flags & NN_STEP_BOUNDED) && cpu.hasLoopExpired(clock))
      return fail(NN_DEADLINE_MISSED,
                  "the loop ran for longer than the loop timeout allows");
    NN_TRY(runBlock(body));
    goesOn = isSet(body.yields[0]);
    for (uint32_t i = 0; i < stacks.size(); ++i)
      NN_TRY(tensors.push(stacks[i], items[i], passes));
    for (uint32_t i = 0; i < body.argument_count; ++i) {
      NN_TRY(tensors.assign(body.arguments[i], next[i]));
      lanes.carry(body.arguments[i], next[i]);
    }
  }

  for (uint32_t stack : stacks)
    if (tensors.shape(stack)[0] != passes)
      return fail(NN_INVALID_ARGUMENT,
                  "the sizes do not fit: a loop gives %" PRId64 " items for %s",
                  passes, ShapeText(tensors.shape(stack)).get());
  for (uint32_t i = 0; i < body.argument_count; ++i)
    NN_TRY(assign(step.outputs[i], body.arguments[i]));
  return NN_OK;
}

} // namespace nn::runtime
