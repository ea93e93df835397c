#include "FuzzRing.h"

#include <algorithm>

using namespace nn::runtime;

/// A request that decodes must encode to the same words.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::vector<uint64_t> packet = receiveFuzzed(data, size);
  PacketReader reader(packet);
  StepRequest request;
  if (Request(reader.number()) != Request::Execute ||
      decodeStepRequest(reader, request) != NN_OK)
    return 0;
  PacketWriter again;
  encodeStepRequest(request, again);
  if (!std::ranges::equal(again.words(), packet))
    __builtin_trap();
  return 0;
}
