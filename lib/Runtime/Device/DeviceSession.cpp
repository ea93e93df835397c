#include "DeviceSession.h"

#include "DriverFactory.h"
#include "DriverTable.h"
#include "Runtime/Platform/CpuFeatures.h"
#include "Runtime/Support/Error.h"
#include "Tolerances.h"

namespace nn::runtime {

static std::vector<const char *> driverOptions(const nn_device &device) {
  std::vector<const char *> options;
  for (size_t i = 0; i < device.option_count; ++i) {
    const char *key = device.options[2 * i];
    if (std::string_view(key).starts_with(tolerancePrefix))
      continue;
    options.push_back(key);
    options.push_back(device.options[2 * i + 1]);
  }
  return options;
}

[[gnu::weak]] std::unique_ptr<DriverConnection>
connectToDriver(const DriverSource &, const DeviceSettings &) {
  return nullptr;
}

DeviceSession::DeviceSession(const ModelTables &model, uint32_t deviceIndex,
                             const DriverSource &source,
                             const DeviceSettings &settings, const Limit &limit)
    : model(model), device(deviceIndex), settings(settings),
      connection(connectToDriver(source, settings)),
      options(driverOptions(model.devices[deviceIndex])),
      programs(model.steps.size()) {
  nn_status status =
      explain("cannot open the device",
              connection ? connection->open(options, limit, identity)
                         : lacksDriver(source.name));
  opened = status == NN_OK;
  for (uint32_t i = 0; i < programs.size(); ++i) {
    if (!isOwn(i))
      continue;
    programs[i].history = std::make_unique<CheckHistory>();
    programs[i].hasFailedForGood = !connection;
    setOutcome(programs[i], status);
  }
}

void DeviceSession::setOutcome(Program &program, nn_status status) {
  if (status == NN_OK)
    return;
  program.failure = status;
  program.cause = nn_last_error();
  noteFailure(program, status);
}

void DeviceSession::prepareAll(const Limit &limit) {
  for (uint32_t i = 0; opened && i < programs.size(); ++i)
    if (isOwn(i))
      setOutcome(programs[i], prepare(i, limit));
  if (settings.cache && identity.savesPrograms)
    settings.cache->trim(settings.cacheLimit);
}

void DeviceSession::noteFailure(Program &program, nn_status status) {
  if (!program.hasFailedForGood && lastTransientFailure != NN_OUT_OF_MEMORY)
    lastTransientFailure = status;
}

void DeviceSession::prepareAgain(const Limit &limit) {
  lastTransientFailure = NN_OK;
  for (uint32_t i = 0; i < programs.size(); ++i) {
    Program &program = programs[i];
    if (program.failure == NN_OK || program.hasFailedForGood)
      continue;
    if (nn_status status = prepare(i, limit))
      noteFailure(program, status);
    else
      program.failure = NN_OK;
  }
}

nn_status DeviceSession::prepare(uint32_t index, const Limit &limit) {
  if (limit.isCancelled())
    return fail(NN_DEVICE_UNAVAILABLE, "the compilation is being freed");
  const Step &step = model.steps[index];
  // Steps whose tensors are all empty have the same code, whatever they take.
  std::tuple key(step.payloads, step.input_count, step.output_count);
  if (auto twin = preparedSteps.find(key);
      twin != preparedSteps.end() && !settings.prepareFaults[index]) {
    programs[index].handle = programs[twin->second].handle;
    programs[index].cacheUse = cacheUse(twin->second);
    return NN_OK;
  }
  uint64_t missingFeatures = 0;
  for (const Payload &payload : step.payloadList) {
    missingFeatures = payload.cpu_features & ~settings.cpuFeatures;
    if (missingFeatures)
      continue;
    PayloadOffer offer{};
    NN_TRY(offer.fill(model, step, payload));
    offer.preference = settings.preference;
    offer.priority = settings.priority;
    NN_TRY(
        explain("cannot prepare the step", prepareOrLoad(index, offer, limit)));
    if (programs[index].handle) {
      preparedSteps.try_emplace(key, index);
      return NN_OK;
    }
  }
  programs[index].hasFailedForGood = true;
  if (missingFeatures)
    return fail(NN_DEVICE_UNAVAILABLE, "the step's payload needs a CPU with %s",
                cpuFeatureNames(missingFeatures).data());
  return fail(NN_DEVICE_UNAVAILABLE,
              "the driver supports none of the step's %u payloads",
              step.payload_count);
}

nn_status DeviceSession::prepareOrLoad(uint32_t index,
                                       const nn_driver_payload &offer,
                                       const Limit &limit) {
  Program &program = programs[index];
  auto fault = nn_fault(settings.prepareFaults[index]);
  const ProgramCache *cache = settings.cache.get();
  if (!cache || !identity.savesPrograms)
    return connection->prepare(offer, {}, fault, limit, program.handle);

  ProgramCache::Key key = cache->keyOf(offer, identity, options);
  uint32_t position =
      std::count_if(model.steps.begin(), model.steps.begin() + index,
                    [](const Step &step) { return step.isForDevice(); });
  std::vector<std::byte> saved = cache->read(key, position);
  if (!saved.empty() &&
      connection->prepare(offer, saved, fault, limit, program.handle) ==
          NN_OK &&
      program.handle) {
    program.cacheUse = NN_CACHE_HIT;
    return NN_OK;
  }
  NN_TRY(connection->prepare(offer, {}, fault, limit, program.handle));
  if (program.handle) {
    bool isStored = connection->save(program.handle, limit, saved) == NN_OK &&
                    saved.size() < settings.cacheLimit &&
                    cache->write(key, position, saved);
    program.cacheUse = isStored ? NN_CACHE_STORED : NN_CACHE_NOT_STORED;
  }
  return NN_OK;
}

nn_status DeviceSession::checkReady(uint32_t step) const {
  const Program &program = programs[step];
  if (nn_status failure = program.failure)
    return fail(failure, "%s", program.cause.c_str());
  return isLost() ? fail(NN_DEVICE_LOST, "the device was lost") : NN_OK;
}

const char *DeviceSession::findObstacle(const Plan &plan) const {
  for (uint32_t step : plan.steps())
    if (programs[step].failure != NN_OK)
      return programs[step].cause.c_str();
  return isLost() ? "the device was lost" : nullptr;
}

nn_status DeviceSession::allocate(uint64_t bytes, void *&memory) {
  return explain("cannot allocate device memory",
                 connection->allocate(bytes, memory));
}

void DeviceSession::release(void *memory) {
  if (memory)
    connection->release(memory);
}

nn_status DeviceSession::upload(void *memory, const void *source,
                                uint64_t bytes, uint64_t keptBytes) {
  if (bytes == keptBytes)
    return NN_OK;
  return explain("cannot copy to the device",
                 connection->upload(memory, source, bytes, keptBytes));
}

nn_status DeviceSession::download(void *memory, void *destination,
                                  uint64_t bytes) {
  if (bytes == 0)
    return NN_OK;
  return explain("cannot copy from the device",
                 connection->download(memory, destination, bytes));
}

nn_status DeviceSession::openChannel(std::optional<uint64_t> pollNanoseconds,
                                     std::unique_ptr<Channel> &channel) {
  return explain("cannot open a channel to the device",
                 connection->openChannel(pollNanoseconds, channel));
}

nn_status DeviceSession::execute(uint32_t step, StepCall &call) {
  call.program = programs[step].handle;
  NN_TRY(explain("cannot execute the step", connection->execute(call)));
  programs[step].hasRun.store(true, std::memory_order_relaxed);
  return NN_OK;
}

} // namespace nn::runtime
