#include "FuzzRing.h"

#include <algorithm>

using namespace nn::runtime;

/// A result that decodes must end as the step's own does.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const int64_t dims[] = {2, 3};
  static const StepRequest step{
      1,     NN_FAULT_NONE,
      never, false,
      0,     {{1, true, NN_FLOAT32, dims}, {2, false, NN_INT8, {}}}};
  std::vector<uint64_t> packet = receiveFuzzed(data, size);
  PacketReader reader(packet);
  bool isLost = false;
  uint64_t nanoseconds = 0;
  Words wanted;
  if (readReplyStatus(reader, isLost) != NN_OK ||
      decodeWantedSlots(reader, step, wanted) != NN_OK ||
      (wanted.empty() && decodeStepResult(reader, step, nanoseconds) != NN_OK))
    return 0;
  PacketWriter again;
  encodeWantedSlots(wanted, again);
  if (wanted.empty())
    encodeStepResult(step, nanoseconds, again);
  if (!std::ranges::equal(again.words(),
                          Words(packet).last(again.words().size())))
    __builtin_trap();
  return 0;
}
