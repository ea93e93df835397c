// The runtime's side of isolation.
//
// Each device memory has a slot of shared memory, which the host fetches when a
// step first names it. An upload only fills the slot, and a step's request says
// which slots to copy in and out, so a steady step is one round trip. The host
// never sees the application's own memory, so one that was given up on cannot
// write to it.

#include "IsolatedDriver.h"

#include "Ring.h"
#include "Runtime/Platform/SharedMemory.h"
#include "Runtime/Support/Buffer.h"
#include "Watchdog.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <algorithm>
#include <deque>

namespace nn::runtime {
namespace {

struct MemorySlot {
  enum class Latest { InStaging, OnDevice, InBoth };

  uint64_t number = 0;
  SharedMemory staging;
  FileDescriptor unfetched; ///< Of `staging`, until the host has it.
  Latest latest = Latest::InBoth;
  /// While the latest is in staging, the device has so many bytes of it.
  uint64_t keptBytes = 0;
};

/// A socket, or a burst's rings. It outlives its channel if a reply is late.
struct Wire {
  explicit Wire(const HostProcess &host) : host(host) {}
  ~Wire() {
    if (requests && !host.isInherited())
      requests->close();
  }

  const HostProcess &host;
  Socket socket; ///< Unused in a burst.
  SharedMemory rings;
  std::optional<RingSender> requests;
  std::optional<RingReceiver> results;
};

struct StepChannel : Channel {
  std::shared_ptr<Wire> wire;
  StepRequest step;
  PacketWriter packet;
};

class IsolatedDriver : public DriverConnection {
public:
  IsolatedDriver(DriverSource source, const DeviceSettings &settings)
      : source(std::move(source)), settings(settings) {}
  ~IsolatedDriver() override { closeDevice(); }

  bool isLost() const final {
    return DriverConnection::isLost() || host.isInherited();
  }
  bool isFinishingLate() override { return watchdog.isFinishingLate(); }

  nn_status open(std::span<const char *const> options, const Limit &limit,
                 DriverIdentity &identity) override;
  nn_status prepare(const nn_driver_payload &payload, Bytes saved,
                    nn_fault fault, const Limit &limit,
                    void *&program) override;
  nn_status save(void *program, const Limit &limit,
                 std::vector<std::byte> &saved) override;
  nn_status allocate(uint64_t bytes, void *&memory) override;
  void release(void *memory) override;
  nn_status upload(void *memory, const void *data, uint64_t bytes,
                   uint64_t keptBytes) override;
  nn_status download(void *memory, void *destination, uint64_t bytes) override;
  nn_status openChannel(std::optional<uint64_t> pollNanoseconds,
                        std::unique_ptr<Channel> &result) override;
  nn_status execute(StepCall &call) override;

private:
  nn_status checkNotLost() const {
    return isLost() ? fail(NN_DEVICE_LOST, "the device was lost") : NN_OK;
  }
  nn_status giveUp(Delivery delivery);
  /// These leave `reply` at what follows the head of a successful reply.
  /// `receive` must be of use for as long as a copy of it lives.
  template <typename Receive>
  nn_status awaitReply(const Limit &limit, Receive receive,
                       PacketReader &reply);
  nn_status send(const Socket &socket, Words request, int attachment,
                 const Limit &limit);
  nn_status ask(Words request, int attachment, const Limit &limit,
                PacketReader &reply);
  nn_status askOn(const std::shared_ptr<Wire> &wire, Words request,
                  const Limit &limit, PacketReader &reply);
  /// Leaves `wanted` empty if the step ran.
  nn_status askForStep(StepCall &call, std::vector<uint64_t> &wanted);
  nn_status provide(const StepCall &call, Words wanted);
  nn_status provide(MemorySlot &slot, const Limit &limit);
  /// Sends `controlRequest`, for a reply of one number or none.
  nn_status askControl(int attachment, const Limit &limit,
                       uint64_t *number = nullptr);
  /// For calls that are not a step's own, but may have to wait for one.
  Limit controlLimit() const;
  void closeDevice();

  DriverSource source;
  const DeviceSettings &settings;
  HostProcess host;
  ForkSafeMutex controlMutex;
  Socket control;
  Watchdog watchdog{host};
  std::atomic<int64_t> longestStepWait = second;
  std::atomic<bool> isGivenUp = false;
  PacketWriter controlRequest;
  std::atomic<uint64_t> lastSlot = 0;
  std::atomic<uint32_t> unfetchedCount = 0;
  std::deque<uint64_t> programNumbers; ///< A program's handle points to one.
};

} // namespace

static MemorySlot &slotOf(void *memory) {
  return *static_cast<MemorySlot *>(memory);
}
static uint64_t numberOf(void *program) {
  return *static_cast<uint64_t *>(program);
}

nn_status IsolatedDriver::giveUp(Delivery delivery) {
  markLost();
  isGivenUp = true;
  nn_status status = host.stop(delivery);
  return fail(status, "%s", host.howItEnded());
}

template <typename Receive>
nn_status IsolatedDriver::awaitReply(const Limit &limit, Receive receive,
                                     PacketReader &reply) {
  int64_t start = limit.budget.grace ? now() : 0;
  Words packet;
  Delivery delivery = watchdog.await(
      limit, [&](int64_t deadline) { return receive(packet, deadline); });
  if (delivery == Delivery::TimedOut && limit.budget.grace &&
      !hasPassed(limit.deadline)) {
    watchdog.allowToFinishLate(limit.budget, start, [this, receive] {
      Words ignored;
      return control.isStillOurs() ? receive(ignored, 0) : Delivery::Closed;
    });
    markLost();
    isGivenUp = true;
    return fail(NN_DEADLINE_MISSED, "the deadline passed (timeout)");
  }
  if (delivery != Delivery::Done)
    return giveUp(delivery);
  reply = PacketReader(packet);
  bool isDeviceLost = false;
  nn_status status = readReplyStatus(reply, isDeviceLost);
  if (isDeviceLost)
    markLost();
  return status;
}

nn_status IsolatedDriver::send(const Socket &socket, Words request,
                               int attachment, const Limit &limit) {
  if (request.size() > maxPacketWords)
    return fail(NN_DEVICE_FAILED,
                "a request of %zu words is too long for the driver's host",
                request.size());
  // A long request waits for the host to read it, which no driver delays.
  Delivery sent = socket.send(
      request, attachment, std::min(limit.deadline, deadlineAfter(2 * second)));
  return sent == Delivery::Done ? NN_OK : giveUp(sent);
}

nn_status IsolatedDriver::ask(Words request, int attachment, const Limit &limit,
                              PacketReader &reply) {
  NN_TRY(checkNotLost());
  NN_TRY(send(control, request, attachment, limit));
  return awaitReply(
      limit,
      [this](Words &packet, int64_t deadline) {
        return control.receive(packet, nullptr, deadline);
      },
      reply);
}

nn_status IsolatedDriver::askOn(const std::shared_ptr<Wire> &wire,
                                Words request, const Limit &limit,
                                PacketReader &reply) {
  NN_TRY(checkNotLost());
  if (wire->requests)
    wire->requests->send(request);
  else
    NN_TRY(send(wire->socket, request, -1, limit));
  return awaitReply(
      limit,
      [this, wire](Words &packet, int64_t deadline) {
        return wire->results
                   ? wire->results->receive(packet, deadline, &control)
                   : wire->socket.receive(packet, nullptr, deadline);
      },
      reply);
}

Limit IsolatedDriver::controlLimit() const {
  if (!settings.stepTimeout)
    return {never, {.slack = longestStepWait}};
  uint64_t timeout = *settings.stepTimeout;
  return {deadlineAfter(timeout ? std::max<uint64_t>(timeout, second) : 0), {}};
}

nn_status IsolatedDriver::askControl(int attachment, const Limit &limit,
                                     uint64_t *number) {
  PacketReader reply;
  NN_TRY(ask(controlRequest.words(), attachment, limit, reply));
  if (number)
    *number = reply.number();
  return reply.finish();
}

/// The driver gets a moment to close its device before `host` is killed.
void IsolatedDriver::closeDevice() {
  auto close = uint64_t(Request::Close);
  int64_t deadline = deadlineAfter(second);
  if (!host.isInherited() && !isGivenUp &&
      control.send({&close, 1}, -1, deadline) == Delivery::Done)
    control.waitForHangUp(deadline);
  host.stop(Delivery::Closed);
}

nn_status IsolatedDriver::open(std::span<const char *const> options,
                               const Limit &limit, DriverIdentity &identity) {
  NN_TRY(host.start(settings.hostPath, control));
  controlRequest.begin(Request::Open)
      .add(protocolVersion, limit.deadline)
      .addText(source.name)
      .addText(source.pluginPath)
      .add(options.size());
  for (const char *option : options)
    controlRequest.addText(option);
  PacketReader reply;
  if (nn_status status = ask(controlRequest.words(), -1, limit, reply)) {
    // An absent device needs no process.
    if (!isGivenUp)
      closeDevice();
    return status;
  }
  identity.name = reply.text();
  identity.version = reply.text();
  identity.savesPrograms = reply.number(1);
  return reply.finish();
}

nn_status IsolatedDriver::prepare(const nn_driver_payload &payload, Bytes saved,
                                  nn_fault fault, const Limit &limit,
                                  void *&program) {
  std::vector<Bytes> parts = {bytesAt(payload.data, payload.bytes), saved};
  for (const nn_driver_bytes &constant :
       std::span(payload.constants, payload.constant_count))
    parts.push_back(bytesAt(constant.data, constant.bytes));
  uint64_t total = 0;
  for (Bytes part : parts)
    total = nextPartOffset(total, part.size());
  SharedMemory memory;
  FileDescriptor file;
  NN_TRY(memory.create(std::max<uint64_t>(total, 1), file));

  std::lock_guard lock(controlMutex);
  controlRequest.begin(Request::Prepare)
      .add(fault, limit.deadline, payload.preference, payload.priority,
           payload.scratch_bytes, payload.input_count, payload.output_count,
           parts.size());
  uint64_t offset = 0, number = 0;
  for (Bytes part : parts) {
    controlRequest.add(part.size());
    copyBytes(memory.data() + offset, part.data(), part.size());
    offset = nextPartOffset(offset, part.size());
  }
  NN_TRY(askControl(file.get(), limit, &number));
  if (number != 0)
    program = &programNumbers.emplace_back(number);
  return NN_OK;
}

nn_status IsolatedDriver::save(void *program, const Limit &limit,
                               std::vector<std::byte> &saved) {
  constexpr size_t mostBytes = UINT32_MAX;
  FileDescriptor file;
  NN_TRY(makeMemoryFile("nn-saved", 0, file));
  std::lock_guard lock(controlMutex);
  controlRequest.begin(Request::Save).add(numberOf(program), limit.deadline);
  NN_TRY(askControl(file.get(), limit));
  // It is read, not mapped, since the host can still change its size.
  return file.readAll(saved, mostBytes)
             ? NN_OK
             : fail(NN_DEVICE_FAILED, "cannot read the saved program");
}

nn_status IsolatedDriver::allocate(uint64_t bytes, void *&memory) {
  auto slot = std::make_unique<MemorySlot>();
  NN_TRY(slot->staging.create(bytes, slot->unfetched));
  slot->number = ++lastSlot;
  // Each takes a descriptor, and a step may have more tensors than there are.
  constexpr uint32_t mostUnfetched = 32;
  if (++unfetchedCount > mostUnfetched)
    if (nn_status status = provide(*slot, controlLimit())) {
      --unfetchedCount;
      return status;
    }
  memory = slot.release();
  return NN_OK;
}

void IsolatedDriver::release(void *memory) {
  std::unique_ptr<MemorySlot> slot(&slotOf(memory));
  unfetchedCount -= bool(slot->unfetched);
  if (isLost() || slot->unfetched)
    return;
  std::lock_guard lock(controlMutex);
  controlRequest.begin(Request::Release).add(slot->number);
  askControl(-1, controlLimit());
}

nn_status IsolatedDriver::upload(void *memory, const void *data, uint64_t bytes,
                                 uint64_t keptBytes) {
  MemorySlot &slot = slotOf(memory);
  copyBytes(slot.staging.data() + keptBytes,
            static_cast<const std::byte *>(data) + keptBytes,
            bytes - keptBytes);
  bool wasPending = slot.latest == MemorySlot::Latest::InStaging;
  slot.keptBytes = wasPending ? std::min(slot.keptBytes, keptBytes) : keptBytes;
  slot.latest = MemorySlot::Latest::InStaging;
  return NN_OK;
}

nn_status IsolatedDriver::download(void *memory, void *destination,
                                   uint64_t bytes) {
  // The parent of a fork goes on using the shared memory.
  if (host.isInherited())
    return checkNotLost();
  MemorySlot &slot = slotOf(memory);
  if (slot.latest == MemorySlot::Latest::OnDevice) {
    std::lock_guard lock(controlMutex);
    controlRequest.begin(Request::Download).add(slot.number, bytes);
    NN_TRY(askControl(-1, controlLimit()));
  }
  copyBytes(destination, slot.staging.data(), bytes);
  return NN_OK;
}

nn_status IsolatedDriver::openChannel(std::optional<uint64_t> pollNanoseconds,
                                      std::unique_ptr<Channel> &result) {
  auto wire = std::make_shared<Wire>(host);
  FileDescriptor theirs;
  std::lock_guard lock(controlMutex);
  if (pollNanoseconds) {
    NN_TRY(wire->rings.create(sizeof(BurstRings), theirs));
    auto &rings = *reinterpret_cast<BurstRings *>(wire->rings.data());
    wire->requests.emplace(rings.requests);
    wire->results.emplace(rings.results, *pollNanoseconds);
    controlRequest.begin(Request::OpenBurst).add(*pollNanoseconds);
  } else {
    NN_TRY(Socket::makePair(wire->socket, theirs));
    controlRequest.begin(Request::OpenSocket);
  }
  NN_TRY(askControl(theirs.get(), controlLimit()));
  auto channel = std::make_unique<StepChannel>();
  channel->wire = std::move(wire);
  result = std::move(channel);
  return NN_OK;
}

static void describeStep(const StepCall &call, StepRequest &step) {
  step.program = numberOf(call.program);
  step.fault = call.fault;
  step.deadline = call.limit.deadline;
  step.isTimed = call.isTimed;
  step.inputCount = call.inputs.size();
  step.tensors.clear();
  auto add = [&](const nn_driver_tensor &tensor, bool isCopied) {
    step.tensors.push_back({slotOf(tensor.memory).number,
                            isCopied,
                            tensor.dtype,
                            {tensor.dims, tensor.rank}});
  };
  for (const nn_driver_tensor &input : call.inputs) {
    const MemorySlot &slot = slotOf(input.memory);
    add(input, slot.latest == MemorySlot::Latest::InStaging);
    step.tensors.back().keptBytes = std::min(slot.keptBytes, input.bytes);
  }
  for (size_t i = 0; i < call.outputs.size(); ++i)
    add(call.outputs[i], call.isDownloaded[i]);
}

nn_status IsolatedDriver::askForStep(StepCall &call,
                                     std::vector<uint64_t> &wanted) {
  auto &channel = *static_cast<StepChannel *>(call.channel);
  Words request = channel.packet.words();
  PacketReader reply;
  std::unique_lock lock(controlMutex, std::defer_lock);
  call.transport = NN_TRANSPORT_SOCKET;
  bool isBurst = channel.wire->requests.has_value();
  if (!isBurst || RingSender::fits(request)) {
    if (isBurst)
      call.transport = NN_TRANSPORT_BURST;
    NN_TRY(askOn(channel.wire, request, call.limit, reply));
  } else {
    lock.lock();
    NN_TRY(ask(request, -1, call.limit, reply));
  }
  Words slots;
  NN_TRY(decodeWantedSlots(reply, channel.step, slots));
  wanted.assign(slots.begin(), slots.end());
  return wanted.empty()
             ? decodeStepResult(reply, channel.step, call.driverNanoseconds)
             : NN_OK;
}

nn_status IsolatedDriver::provide(MemorySlot &slot, const Limit &limit) {
  std::lock_guard lock(controlMutex);
  controlRequest.begin(Request::Provide).add(slot.number);
  NN_TRY(askControl(slot.unfetched.get(), limit));
  slot.unfetched = FileDescriptor();
  --unfetchedCount;
  return NN_OK;
}

nn_status IsolatedDriver::provide(const StepCall &call, Words wanted) {
  for (auto tensors : {call.inputs, call.outputs}) {
    for (const nn_driver_tensor &tensor : tensors) {
      MemorySlot &slot = slotOf(tensor.memory);
      if (slot.unfetched && std::ranges::binary_search(wanted, slot.number))
        NN_TRY(explain("cannot allocate device memory",
                       provide(slot, call.limit)));
    }
  }
  return NN_OK;
}

nn_status IsolatedDriver::execute(StepCall &call) {
  auto &channel = *static_cast<StepChannel *>(call.channel);
  if (int64_t wait = call.limit.budget.slack + call.limit.budget.work;
      wait > longestStepWait)
    longestStepWait = wait;
  describeStep(call, channel.step);
  encodeStepRequest(channel.step, channel.packet);
  std::vector<uint64_t> wanted;
  NN_TRY(askForStep(call, wanted));
  if (!wanted.empty()) {
    NN_TRY(provide(call, wanted));
    NN_TRY(askForStep(call, wanted));
  }
  if (!wanted.empty())
    return fail(NN_DEVICE_FAILED,
                "the driver's host asked twice for the same memory");

  using enum MemorySlot::Latest;
  for (const nn_driver_tensor &input : call.inputs)
    if (MemorySlot &slot = slotOf(input.memory); slot.latest == InStaging)
      slot.latest = InBoth;
  for (size_t i = 0; i < call.outputs.size(); ++i)
    slotOf(call.outputs[i].memory).latest =
        call.isDownloaded[i] ? InBoth : OnDevice;
  return NN_OK;
}

std::unique_ptr<DriverConnection>
makeIsolatedDriver(const DriverSource &source, const DeviceSettings &settings) {
  return std::make_unique<IsolatedDriver>(source, settings);
}

} // namespace nn::runtime
