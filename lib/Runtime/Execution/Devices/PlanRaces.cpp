#include "PlanRaces.h"

#include "DeviceCompilation.h"
#include "Runtime/Model/Hash.h"

#include <bit>

namespace nn::runtime {

/// No descriptor of a cache is for a race.
constexpr uint32_t noPosition = UINT32_MAX;

/// The classes of a size are 1, 2 to 7, 8 to 31 and so on.
static uint64_t hashSizes(const ModelTables &model, const Tensors &tensors) {
  uint64_t hash = tensors.entry - model.entries.data();
  for (uint32_t slot : tensors.entry->givenSlots)
    if (model.slots[slot].bytes == NN_DYNAMIC)
      for (uint64_t size : tensors.shape(slot))
        hash = hash * 31 + std::bit_width(size) / 2;
  return hash;
}

PlanRace &PlanRaces::find(const Tensors &tensors) {
  const ModelTables &model = compilation.model();
  auto &[count, races] = entries[tensors.entry - model.entries.data()];
  uint64_t sizes = hashSizes(model, tensors);
  auto lookUp = [&]() -> Known * {
    uint32_t known = count;
    for (Known &race : std::span(races).first(known))
      if (race.sizes == sizes)
        return &race;
    return known == races.size() ? &races.back() : nullptr;
  };
  if (Known *race = lookUp())
    return *race;
  std::lock_guard lock(mutex);
  if (Known *race = lookUp())
    return *race;
  races[count].sizes = sizes;
  begin(races[count], *tensors.entry);
  return races[count++];
}

/// Of all that the times depend on. The weights' values are not among it.
uint64_t PlanRaces::hashSetting(uint64_t hash) const {
  auto addNumber = [&](uint64_t number) {
    hash = hashBytes(&number, sizeof number, hash);
  };
  auto addText = [&](std::string_view text) {
    hash = hashBytes(text.data(), text.size(), hash);
  };
  const ModelTables &model = compilation.model();
  addNumber(model.header.weight_bytes);
  addNumber(compilation.threads().count);
  addNumber(compilation.checks().areOn);
  addText(compilation.variant().name);
  for (const Slot &slot : model.slots)
    hash = hashBytes(slot.dims, slot.rank * sizeof(int64_t), hash + slot.dtype);
  for (const Step &step : model.steps) {
    addNumber(step.device);
    std::for_each_n(step.ops, step.op_count, addText);
    for (const Payload &payload : step.payloadList)
      hash = hashBytes(payload.data, payload.bytes, hash);
  }
  for (uint32_t index = 0; index < model.devices.size(); ++index) {
    const nn_device &declared = model.devices[index];
    std::for_each_n(declared.options, 2 * declared.option_count, addText);
    addNumber(compilation.device(index).driver.isIsolated);
    if (auto session = compilation.device(index).lastSession()) {
      addText(session->driver().name);
      addText(session->driver().version);
    }
  }
  return hash;
}

void PlanRaces::begin(Known &race, const Entry &entry) const {
  PlanRace::Records records;
  if (const ProgramCache *cache = compilation.settings().cache.get()) {
    uint64_t setting = hashSetting(race.sizes);
    nn_driver_payload description{};
    description.data = &setting;
    description.bytes = sizeof setting;
    race.key = cache->keyOf(description, {"plan race", "1"}, {});
    if (std::vector<std::byte> saved = cache->read(race.key, noPosition);
        saved.size() == sizeof records)
      std::memcpy(records.data(), saved.data(), saved.size());
  }
  race.begin(entry.planList.size(), records);
}

void PlanRaces::add(PlanRace &race, uint32_t plan, double time,
                    double checkTime) const {
  if (!race.add(plan, time, checkTime))
    return;
  PlanRace::Records records = race.records();
  if (const ProgramCache *cache = compilation.settings().cache.get())
    cache->write(static_cast<Known &>(race).key, noPosition,
                 bytesAt(records.data(), sizeof records));
}

} // namespace nn::runtime
