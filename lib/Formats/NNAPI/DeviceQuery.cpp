#include "nn/Formats/NNAPI/DeviceQuery.h"

#include "Reading.h"

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

namespace nn::nnapi {

std::string writeDeviceList(std::span<const DeviceFacts> devices) {
  FlatBufferBuilder builder;
  std::vector<Offset<file::Device>> stored;
  for (const DeviceFacts &device : devices) {
    auto name = builder.CreateString(device.name);
    auto driver = builder.CreateString(device.driver);
    auto claims = builder.CreateVectorOfStrings(device.claims);
    auto options = builder.CreateVectorOfStrings(device.options);
    auto settings = builder.CreateVectorOfStrings(device.settings);
    auto description = builder.CreateString(device.description);
    stored.push_back(file::CreateDevice(
        builder, name, driver, device.type, claims, options,
        builder.CreateVector(device.refusals), settings, description));
  }
  builder.Finish(file::CreateDeviceListDirect(builder, &stored));
  return {reinterpret_cast<const char *>(builder.GetBufferPointer()),
          builder.GetSize()};
}

std::vector<DeviceFacts> readDeviceList(Bytes bytes) {
  std::vector<DeviceFacts> devices;
  for (const file::Device *stored :
       *verify<file::DeviceList>(bytes, nullptr).devices()) {
    DeviceFacts &device = devices.emplace_back();
    device.name = stored->name()->str();
    device.driver = stored->driver()->str();
    device.type = stored->type();
    for (const flatbuffers::String *claim : *stored->claims())
      device.claims.push_back(claim->str());
    for (const flatbuffers::String *word : *stored->options())
      device.options.push_back(word->str());
    for (const flatbuffers::String *word : *stored->settings())
      device.settings.push_back(word->str());
    device.description = stored->description()->str();
    device.refusals = toList(stored->refusals());
  }
  return devices;
}

} // namespace nn::nnapi
