// What the runtime and nn-driver-host send each other, over a socket or a ring:
// 64-bit words. Neither side trusts them.
#ifndef NN_RUNTIME_ISOLATION_PACKET_H
#define NN_RUNTIME_ISOLATION_PACKET_H

#include "Runtime/Device/DriverConnection.h"
#include "Runtime/Support/Error.h"

#include <string_view>

namespace nn::runtime {

constexpr const char *hostName = "nn-driver-host";
constexpr uint64_t protocolVersion = 4;
/// Enough for a step with a million tensors.
constexpr size_t maxPacketWords = size_t(1) << 24;

/// A request's first word. A reply begins with a status, whether the device is
/// lost, and an error text.
enum class Request : uint64_t {
  Open = 1,
  Prepare, ///< With a file that holds the payload, the saved program and the
           ///< constants.
  Save,    ///< With a file to write to.
  Provide, ///< With the shared memory of a slot that the host asked for.
  Release,
  Download,
  OpenSocket, ///< With the socket.
  OpenBurst,  ///< With the rings' shared memory.
  Execute,
  Close
};

/// The parts of a Prepare request's file each begin at a multiple of
/// NN_ALIGNMENT.
constexpr uint64_t nextPartOffset(uint64_t offset, uint64_t bytes) {
  return (offset + bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

using Words = std::span<const uint64_t>;

/// Keeps its memory from one packet to the next.
class PacketWriter {
public:
  PacketWriter &begin(Request request);
  /// A failure's text is the thread's.
  PacketWriter &beginReply(nn_status status, bool isLost);
  template <typename... Numbers>
  PacketWriter &add(Numbers... numbers) {
    (contents.push_back(uint64_t(numbers)), ...);
    return *this;
  }
  PacketWriter &addText(std::string_view text);
  Words words() const { return contents; }

private:
  std::vector<uint64_t> contents;
};

/// Reading past the end gives zeros and empty lists, and makes the packet
/// malformed.
class PacketReader {
public:
  explicit PacketReader(Words words = {}) : rest(words) {}

  uint64_t number(uint64_t largest = UINT64_MAX);
  /// A count of things that are each at least one of the remaining words.
  size_t count();
  Words list();
  std::string_view text();
  bool isIntact() const { return !isMalformed; }
  /// Fails unless all of the packet was read, and no more.
  nn_status finish() const;

private:
  Words take(uint64_t count);

  Words rest;
  bool isMalformed = false;
};

/// Reads a reply's head. A malformed one counts as a lost device.
nn_status readReplyStatus(PacketReader &reply, bool &isLost);

/// A step's input or output.
struct WireTensor {
  uint64_t slot = 0;
  /// Whether it is copied between the slot's shared memory and the device,
  /// before or after the step.
  bool isCopied = false;
  uint32_t dtype = 0;
  std::span<const int64_t> dims; ///< In the packet, once decoded.
  /// Of an input that is copied: so many of its first bytes need not be.
  uint64_t keptBytes = 0;
};

struct StepRequest {
  uint64_t program = 0;
  nn_fault fault = NN_FAULT_NONE;
  int64_t deadline = never;
  bool isTimed = false;
  size_t inputCount = 0;
  std::vector<WireTensor> tensors; ///< The inputs, then the outputs.

  std::span<const WireTensor> outputs() const {
    return std::span(tensors).subspan(inputCount);
  }
};

void encodeStepRequest(const StepRequest &request, PacketWriter &packet);
/// Begins after the packet's first word. Every tensor has a valid type and size
/// if it succeeds.
nn_status decodeStepRequest(PacketReader &packet, StepRequest &request);

/// What follows a successful reply's head begins with the slots that the host
/// has yet to fetch, in ascending order. If there are any, the step has not
/// run, and nothing follows.
void encodeWantedSlots(Words slots, PacketWriter &packet);
/// Fails unless they are slots of the request.
nn_status decodeWantedSlots(PacketReader &packet, const StepRequest &request,
                            Words &slots);

/// What follows an empty list: the timing, and the outputs' shapes.
void encodeStepResult(const StepRequest &request, uint64_t driverNanoseconds,
                      PacketWriter &packet);
nn_status decodeStepResult(PacketReader &packet, const StepRequest &request,
                           uint64_t &driverNanoseconds);

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_PACKET_H
