#include "Runtime/Isolation/HostProcess.h"
#include "Runtime/Isolation/Ring.h"
#include "Runtime/Platform/SharedMemory.h"
#include "TestModel.h"

using namespace nn::runtime;
using Packet = std::vector<uint64_t>;

namespace {

const int64_t dims[] = {2, 3};
const StepRequest step{
    1,     NN_FAULT_NONE,
    never, false,
    1,     {{1, true, NN_FLOAT32, dims}, {2, true, NN_INT8, dims}}};

Packet encoded() {
  PacketWriter writer;
  encodeStepRequest(step, writer);
  return {writer.words().begin(), writer.words().end()};
}

nn_status decode(const Packet &packet) {
  PacketReader reader(packet);
  reader.number();
  StepRequest request;
  return decodeStepRequest(reader, request);
}

TEST(Packets, CutPaddedOrInflatedRequestsAreRefused) {
  Packet whole = encoded();
  EXPECT_OK(decode(whole));
  for (size_t length = 0; length <= whole.size() + 1; ++length) {
    Packet resized = whole;
    resized.resize(length);
    EXPECT_EQ(decode(resized) == NN_OK, length == whole.size());
  }
  // Any number may be a program or a slot, until the host looks it up.
  for (size_t word = 2; word < whole.size(); ++word) {
    Packet inflated = whole;
    inflated[word] = UINT64_MAX;
    EXPECT_EQ(decode(inflated) == NN_OK, word == 7 || word == 14) << word;
  }
}

TEST(Packets, ResultMustHaveTheStepsShapes) {
  auto decodeResult = [](const Packet &packet) {
    PacketReader reader(packet);
    uint64_t nanoseconds = 0;
    return decodeStepResult(reader, step, nanoseconds);
  };
  EXPECT_OK(decodeResult({9, 1, 2, 2, 3}));
  EXPECT_FAILS(decodeResult({9, 1, 2, 3, 2}), NN_DEVICE_FAILED, "shapes");
  EXPECT_FAILS(decodeResult({9, 1, 200, 2, 3}), NN_DEVICE_FAILED, "malformed");
}

TEST(Packets, HostMayWantOnlyTheStepsSlots) {
  auto decodeWanted = [](const Packet &packet) {
    PacketReader reader(packet);
    Words slots;
    return decodeWantedSlots(reader, step, slots);
  };
  uint64_t own = step.tensors[0].slot;
  EXPECT_OK(decodeWanted({1, own}));
  EXPECT_FAILS(decodeWanted({2, own, own}), NN_DEVICE_FAILED, "other memory");
  EXPECT_FAILS(decodeWanted({1, 999}), NN_DEVICE_FAILED, "other memory");
  EXPECT_FAILS(decodeWanted({1, own, 0}), NN_DEVICE_FAILED, "malformed");
}

TEST(Packets, HostCannotClaimAShortBufferOrHideALoss) {
  for (auto [sent, taken] : {std::pair{NN_OUTPUT_TOO_SMALL, NN_DEVICE_FAILED},
                             {NN_DEVICE_LOST, NN_DEVICE_LOST}}) {
    Packet packet = {sent, 0, 0};
    PacketReader reader(packet);
    bool isLost = false;
    EXPECT_EQ(readReplyStatus(reader, isLost), taken);
    EXPECT_EQ(isLost, sent == NN_DEVICE_LOST);
  }
}

TEST(Packets, HostAnswersBadPacketsAndStaysInStep) {
  HostProcess host;
  Socket control;
  ASSERT_EQ(host.start(NN_TEST_HOST, control), NN_OK);
  int64_t deadline = deadlineAfter(20 * second);
  Words reply;
  auto statusOf = [&](Delivery delivery) {
    EXPECT_EQ(delivery, Delivery::Done);
    PacketReader reader(reply);
    bool isLost = false;
    return readReplyStatus(reader, isLost);
  };
  PacketWriter request;
  auto ask = [&](int attachment) {
    control.send(request.words(), attachment, deadline);
    return statusOf(control.receive(reply, nullptr, deadline));
  };
  request.begin(Request::Open)
      .add(protocolVersion, never)
      .addText("sim")
      .addText("")
      .add(0);
  EXPECT_OK(ask(-1));
  request.begin(Request::Download).add(7, 8);
  EXPECT_FAILS(ask(-1), NN_DEVICE_FAILED, "memory slot");
  request.begin(Request::OpenBurst).add(0);
  SharedMemory memory;
  FileDescriptor file;
  EXPECT_OK(memory.create(64, file));
  EXPECT_FAILS(ask(file.get()), NN_DEVICE_FAILED, "wrong size");
  EXPECT_OK(memory.create(sizeof(BurstRings), file));
  EXPECT_OK(ask(file.get()));

  auto &rings = *reinterpret_cast<BurstRings *>(memory.data());
  RingSender requests(rings.requests);
  RingReceiver results(rings.results, 0);
  // One that overruns the ring, an empty one, and then one that is well formed.
  for (auto [packet, cause] : {std::pair{Packet(2 * ringWords, 1), "malformed"},
                               {{}, "malformed"},
                               {encoded(), "unknown program"}}) {
    requests.send(packet);
    EXPECT_FAILS(statusOf(results.receive(reply, deadline, &control)),
                 NN_DEVICE_FAILED, cause);
  }
  requests.close();
  EXPECT_EQ(results.receive(reply, deadline, &control), Delivery::Closed);
}

} // namespace
