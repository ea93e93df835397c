#include "Server.h"

#include "Runtime/Drivers/BuiltIn.h"
#include "Runtime/Isolation/Ring.h"
#include "Runtime/Model/Shape.h"
#include "Runtime/Platform/HelperProcess.h"

#include <algorithm>
#include <thread>

namespace nn::runtime {

static nn_status refuse(const char *what) {
  return fail(NN_DEVICE_FAILED, "the driver's host was sent %s", what);
}

static void actOutFatalFault(nn_fault fault) {
  if (fault == NN_FAULT_HANG)
    for (;;)
      std::this_thread::sleep_for(std::chrono::hours(1));
  if (fault == NN_FAULT_CRASH)
    crashHelper();
}

void Server::serveControl(Socket &socket) {
  Exchange exchange;
  for (;;) {
    Words packet;
    if (socket.receive(packet, &exchange.attachment, never) ==
            Delivery::Closed ||
        (!packet.empty() && Request(packet[0]) == Request::Close))
      break;
    socket.send(respond(packet, exchange, /*isControl=*/true), -1, never);
    exchange.attachment = FileDescriptor();
  }
  // Whatever a channel may yet receive then finds no program.
  std::lock_guard lock(mutex);
  programs.clear();
  slots.clear();
  driver.reset();
}

void Server::serveSocket(Socket socket) {
  Exchange exchange;
  for (Words packet; socket.receive(packet, nullptr, never) != Delivery::Closed;
       packet = {})
    socket.send(respond(packet, exchange, /*isControl=*/false), -1, never);
}

/// A reply is never longer than a ring, since it repeats only a part of its
/// request, or holds one error text.
void Server::serveBurst(const SharedMemory &memory, uint64_t pollNanoseconds) {
  auto &rings = *reinterpret_cast<BurstRings *>(memory.data());
  RingReceiver requests(rings.requests, pollNanoseconds);
  RingSender results(rings.results);
  Exchange exchange;
  for (Words packet;
       requests.receive(packet, never, nullptr) != Delivery::Closed;
       packet = {})
    results.send(respond(packet, exchange, /*isControl=*/false));
  results.close();
}

Words Server::respond(Words packet, Exchange &exchange, bool isControl) {
  exchange.request = PacketReader(packet);
  exchange.reply.beginReply(NN_OK, /*isLost=*/false);
  auto request = Request(exchange.request.number());
  nn_status status = guarded([&] {
    if (request == Request::Execute)
      return execute(exchange);
    return isControl ? dispatch(request, exchange)
                     : refuse("a malformed packet");
  });
  exchange.slotsInUse.clear();
  if (status != NN_OK) {
    std::lock_guard lock(mutex);
    exchange.reply.beginReply(status, driver && driver->isLost());
  }
  return exchange.reply.words();
}

nn_status Server::dispatch(Request request, Exchange &exchange) {
  if (!isOpen)
    return request == Request::Open && !driver
               ? open(exchange)
               : refuse("a request for a device that is not open");
  switch (request) {
  case Request::Prepare:
    return prepare(exchange);
  case Request::Save:
    return save(exchange);
  case Request::Provide:
    return adopt(exchange);
  case Request::Release:
    return release(exchange);
  case Request::Download:
    return download(exchange);
  case Request::OpenSocket:
  case Request::OpenBurst:
    return openChannel(request, exchange);
  default:
    return refuse("an unknown request");
  }
}

nn_status Server::open(Exchange &exchange) {
  PacketReader &request = exchange.request;
  if (request.number() != protocolVersion)
    return fail(NN_DEVICE_UNAVAILABLE,
                "nn-driver-host is of another release than the runtime");
  int64_t deadline = request.number(never);
  driverName = request.text();
  std::string pluginPath(request.text());
  std::vector<std::string> texts(request.count());
  std::vector<const char *> options;
  for (std::string &text : texts) {
    text = request.text();
    options.push_back(text.c_str());
  }
  NN_TRY(request.finish());

  driver = std::make_unique<LocalDriver>(DriverSource{
      driverName.c_str(), builtInDriver(driverName.c_str()), pluginPath});
  DriverIdentity identity;
  NN_TRY(driver->open(options, {deadline, {}}, identity));
  isOpen = true;
  exchange.reply.addText(identity.name)
      .addText(identity.version)
      .add(identity.savesPrograms);
  return NN_OK;
}

nn_status Server::prepare(Exchange &exchange) {
  PacketReader &request = exchange.request;
  auto fault = nn_fault(request.number(NN_FAULT_PREPARE));
  int64_t deadline = request.number(never);
  nn_driver_payload payload{};
  payload.struct_size = sizeof payload;
  payload.preference = request.number(UINT32_MAX);
  payload.priority = request.number(UINT32_MAX);
  payload.scratch_bytes = request.number();
  payload.input_count = request.number(UINT32_MAX);
  payload.output_count = request.number(UINT32_MAX);
  Words sizes = request.list();
  NN_TRY(request.finish());

  SharedMemory memory;
  NN_TRY(memory.map(exchange.attachment));
  std::vector<nn_driver_bytes> parts;
  uint64_t offset = 0;
  for (uint64_t bytes : sizes) {
    if (offset > memory.size() || bytes > memory.size() - offset)
      return refuse("a payload that is longer than its memory");
    parts.push_back({sizeof(nn_driver_bytes), memory.data() + offset, bytes});
    offset = nextPartOffset(offset, bytes);
  }
  if (parts.size() < 2)
    return refuse("no payload");
  payload.data = parts[0].data;
  payload.bytes = parts[0].bytes;
  payload.constants = parts.data() + 2;
  payload.constant_count = parts.size() - 2;

  void *handle = nullptr;
  NN_TRY(driver->prepare(payload, bytesAt(parts[1].data, parts[1].bytes), fault,
                         {deadline, {}}, handle));
  std::lock_guard lock(mutex);
  if (handle)
    programs.push_back({handle, payload.input_count, payload.output_count});
  exchange.reply.add(handle ? programs.size() : 0);
  return NN_OK;
}

nn_status Server::save(Exchange &exchange) {
  Program program;
  NN_TRY(findProgram(exchange.request.number(), program));
  int64_t deadline = exchange.request.number(never);
  NN_TRY(exchange.request.finish());
  std::vector<std::byte> saved;
  NN_TRY(driver->save(program.handle, {deadline, {}}, saved));
  return exchange.attachment.writeAt(0, saved)
             ? NN_OK
             : fail(NN_DEVICE_FAILED, "cannot hand over the saved program");
}

nn_status Server::adopt(Exchange &exchange) {
  uint64_t number = exchange.request.number();
  NN_TRY(exchange.request.finish());
  auto slot = std::make_shared<MemorySlot>(*driver);
  NN_TRY(slot->staging.map(exchange.attachment));
  NN_TRY(driver->allocate(slot->staging.size(), slot->handle));
  std::lock_guard lock(mutex);
  return slots.try_emplace(number, slot).second
             ? NN_OK
             : refuse("a memory slot that it has");
}

nn_status Server::release(Exchange &exchange) {
  uint64_t number = exchange.request.number();
  NN_TRY(exchange.request.finish());
  // The driver is called when this goes, outside the lock.
  std::shared_ptr<MemorySlot> slot;
  NN_TRY(findSlot(number, 0, slot));
  std::lock_guard lock(mutex);
  slots.erase(number);
  return NN_OK;
}

nn_status Server::download(Exchange &exchange) {
  uint64_t number = exchange.request.number();
  uint64_t bytes = exchange.request.number();
  NN_TRY(exchange.request.finish());
  std::shared_ptr<MemorySlot> slot;
  NN_TRY(findSlot(number, bytes, slot));
  return bytes ? driver->download(slot->handle, slot->staging.data(), bytes)
               : NN_OK;
}

nn_status Server::openChannel(Request request, Exchange &exchange) {
  bool isBurst = request == Request::OpenBurst;
  uint64_t pollNanoseconds =
      isBurst ? exchange.request.number(NN_MAX_BURST_POLL_NS) : 0;
  NN_TRY(exchange.request.finish());
  if (!exchange.attachment)
    return refuse("no channel");
  if (!isBurst) {
    std::thread(&Server::serveSocket, this,
                Socket(std::move(exchange.attachment)))
        .detach();
    return NN_OK;
  }
  SharedMemory rings;
  NN_TRY(rings.map(exchange.attachment));
  if (rings.size() != sizeof(BurstRings))
    return refuse("rings of the wrong size");
  std::thread(&Server::serveBurst, this, std::move(rings), pollNanoseconds)
      .detach();
  return NN_OK;
}

nn_status Server::findProgram(uint64_t number, Program &program) {
  std::lock_guard lock(mutex);
  if (number == 0 || number > programs.size())
    return refuse("an unknown program");
  program = programs[number - 1];
  return NN_OK;
}

nn_status Server::findSlot(uint64_t number, uint64_t bytes,
                           std::shared_ptr<MemorySlot> &slot) {
  std::lock_guard lock(mutex);
  auto found = slots.find(number);
  if (found == slots.end() || bytes > found->second->staging.size())
    return refuse("an unknown or short memory slot");
  slot = found->second;
  return NN_OK;
}

std::vector<uint64_t> Server::findUnknownSlots(const StepRequest &step) {
  std::vector<uint64_t> unknown;
  std::lock_guard lock(mutex);
  for (const WireTensor &tensor : step.tensors)
    if (!slots.contains(tensor.slot))
      unknown.push_back(tensor.slot);
  std::ranges::sort(unknown);
  unknown.erase(std::ranges::unique(unknown).begin(), unknown.end());
  return unknown;
}

nn_status Server::bindArguments(Exchange &exchange) {
  exchange.arguments.clear();
  for (const WireTensor &tensor : exchange.step.tensors) {
    uint64_t bytes = byteSize(tensor.dtype, tensor.dims);
    std::shared_ptr<MemorySlot> &slot = exchange.slotsInUse.emplace_back();
    NN_TRY(findSlot(tensor.slot, bytes, slot));
    exchange.arguments.push_back({sizeof(nn_driver_tensor), tensor.dtype,
                                  uint32_t(tensor.dims.size()),
                                  tensor.dims.data(), slot->handle, bytes});
  }
  return NN_OK;
}

nn_status Server::execute(Exchange &exchange) {
  const StepRequest &step = exchange.step;
  NN_TRY(decodeStepRequest(exchange.request, exchange.step));
  Program program;
  NN_TRY(findProgram(step.program, program));
  if (step.inputCount != program.inputCount ||
      step.outputs().size() != program.outputCount)
    return refuse("the wrong number of tensors");
  std::vector<uint64_t> wanted = findUnknownSlots(step);
  encodeWantedSlots(wanted, exchange.reply);
  if (!wanted.empty())
    return NN_OK;
  NN_TRY(bindArguments(exchange));
  actOutFatalFault(step.fault);

  StepCall call{.program = program.handle,
                .inputs = std::span(exchange.arguments).first(step.inputCount),
                .outputs =
                    std::span(exchange.arguments).subspan(step.inputCount),
                .fault = step.fault,
                .limit = {step.deadline, {}},
                .isTimed = step.isTimed};
  for (size_t i = 0; i < step.inputCount; ++i)
    if (const WireTensor &input = step.tensors[i];
        input.isCopied && call.inputs[i].bytes > input.keptBytes)
      NN_TRY(driver->upload(call.inputs[i].memory,
                            exchange.slotsInUse[i]->staging.data(),
                            call.inputs[i].bytes, input.keptBytes));
  NN_TRY(driver->execute(call));
  for (size_t i = step.inputCount; i < step.tensors.size(); ++i)
    if (const nn_driver_tensor &output = exchange.arguments[i];
        step.tensors[i].isCopied && output.bytes > 0)
      NN_TRY(driver->download(
          output.memory, exchange.slotsInUse[i]->staging.data(), output.bytes));
  encodeStepResult(step, call.driverNanoseconds, exchange.reply);
  return NN_OK;
}

} // namespace nn::runtime
