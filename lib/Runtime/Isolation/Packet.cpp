#include "Packet.h"

#include "Runtime/Model/Shape.h"
#include "Runtime/Support/Buffer.h"
#include "nn/Runtime/Device/Faults.h"

#include <algorithm>

namespace nn::runtime {

static uint64_t wordsFor(uint64_t bytes) {
  return bytes / 8 + (bytes % 8 != 0);
}

PacketWriter &PacketWriter::begin(Request request) {
  contents.clear();
  return add(request);
}

PacketWriter &PacketWriter::beginReply(nn_status status, bool isLost) {
  contents.clear();
  return add(status, isLost).addText(status == NN_OK ? "" : nn_last_error());
}

PacketWriter &PacketWriter::addText(std::string_view text) {
  add(text.size());
  size_t start = contents.size();
  contents.resize(start + wordsFor(text.size()));
  copyBytes(contents.data() + start, text.data(), text.size());
  return *this;
}

Words PacketReader::take(uint64_t count) {
  if (count > rest.size()) {
    isMalformed = true;
    return {};
  }
  Words taken = rest.first(count);
  rest = rest.subspan(count);
  return taken;
}

uint64_t PacketReader::number(uint64_t largest) {
  Words word = take(1);
  if (!word.empty() && word[0] <= largest)
    return word[0];
  isMalformed = true;
  return 0;
}

size_t PacketReader::count() { return number(rest.size()); }

Words PacketReader::list() { return take(number()); }

std::string_view PacketReader::text() {
  uint64_t bytes = number();
  Words words = take(wordsFor(bytes));
  return words.empty()
             ? ""
             : std::string_view(reinterpret_cast<const char *>(words.data()),
                                bytes);
}

nn_status PacketReader::finish() const {
  return isMalformed || !rest.empty()
             ? fail(NN_DEVICE_FAILED, "a packet was malformed")
             : NN_OK;
}

nn_status readReplyStatus(PacketReader &reply, bool &isLost) {
  auto status = nn_status(reply.number(NN_FAILED));
  isLost = reply.number(1);
  std::string_view text = reply.text();
  if (!reply.isIntact()) {
    isLost = true;
    return fail(NN_DEVICE_LOST, "the driver's host sent a malformed reply");
  }
  isLost |= status == NN_DEVICE_LOST;
  if (status == NN_OUTPUT_TOO_SMALL)
    status = NN_DEVICE_FAILED;
  return status == NN_OK ? NN_OK
                         : fail(status, "%.*s", int(text.size()), text.data());
}

static void addDims(PacketWriter &packet, Shape dims) {
  packet.add(dims.size());
  for (int64_t size : dims)
    packet.add(size);
}

static Shape readDims(PacketReader &packet) {
  Words words = packet.list();
  return {reinterpret_cast<const int64_t *>(words.data()), words.size()};
}

void encodeStepRequest(const StepRequest &request, PacketWriter &packet) {
  packet.begin(Request::Execute)
      .add(request.program, request.fault, request.deadline, request.isTimed,
           request.tensors.size(), request.inputCount);
  for (const WireTensor &tensor : request.tensors)
    addDims(packet.add(tensor.slot, tensor.isCopied, tensor.dtype,
                       tensor.keptBytes),
            tensor.dims);
}

nn_status decodeStepRequest(PacketReader &packet, StepRequest &request) {
  request.program = packet.number();
  request.fault = nn_fault(packet.number(lastFault));
  request.deadline = packet.number(never);
  request.isTimed = packet.number(1);
  request.tensors.resize(packet.count());
  request.inputCount = packet.number(request.tensors.size());
  for (WireTensor &tensor : request.tensors) {
    tensor.slot = packet.number();
    tensor.isCopied = packet.number(1);
    tensor.dtype = packet.number(UINT32_MAX);
    tensor.keptBytes = packet.number(INT64_MAX);
    tensor.dims = readDims(packet);
    if (nn_dtype_bytes(tensor.dtype) == 0 ||
        byteSize(tensor.dtype, tensor.dims) < int64_t(tensor.keptBytes))
      return fail(NN_DEVICE_FAILED, "a packet had a malformed tensor");
  }
  return packet.finish();
}

void encodeWantedSlots(Words slots, PacketWriter &packet) {
  packet.add(slots.size());
  for (uint64_t slot : slots)
    packet.add(slot);
}

nn_status decodeWantedSlots(PacketReader &packet, const StepRequest &request,
                            Words &slots) {
  slots = packet.list();
  if (slots.empty())
    return NN_OK;
  NN_TRY(packet.finish());
  auto isInStep = [&](uint64_t slot) {
    return std::ranges::count(request.tensors, slot, &WireTensor::slot) > 0;
  };
  return std::ranges::adjacent_find(slots, std::greater_equal()) ==
                     slots.end() &&
                 std::ranges::all_of(slots, isInStep)
             ? NN_OK
             : fail(NN_DEVICE_FAILED, "the driver's host asked for other "
                                      "memory than the step has");
}

void encodeStepResult(const StepRequest &request, uint64_t driverNanoseconds,
                      PacketWriter &packet) {
  packet.add(driverNanoseconds, request.outputs().size());
  for (const WireTensor &output : request.outputs())
    addDims(packet, output.dims);
}

nn_status decodeStepResult(PacketReader &packet, const StepRequest &request,
                           uint64_t &driverNanoseconds) {
  driverNanoseconds = packet.number();
  bool matches = packet.number() == request.outputs().size();
  for (const WireTensor &output : request.outputs())
    matches &= std::ranges::equal(readDims(packet), output.dims);
  NN_TRY(packet.finish());
  return matches ? NN_OK
                 : fail(NN_DEVICE_FAILED, "the driver's host reported other "
                                          "output shapes than the step has");
}

} // namespace nn::runtime
