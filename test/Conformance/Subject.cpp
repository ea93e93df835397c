#include "Subject.h"

#include "Failure.h"
#include "Runtime/Drivers/BuiltIn.h"
#include "Runtime/Execution/CpuRunner.h"

#include <random>

using namespace nn::runtime;
using nn::run::check;

namespace nn::conformance {

Subject::Subject(run::Options given)
    : options(std::move(given)), library(run::openModel(options)),
      finished(newCompilation(/*isIsolated=*/true)) {
  check(nn_compilation_finish(finished.get()));
  for (unsigned seed = 0; seed < 3; ++seed)
    samples.push_back(makeSample(seed));
}

OwnCompilation Subject::newCompilation(bool isIsolated) const {
  nn_compilation *created = nullptr;
  check(nn_compilation_create(nn_library_model(library.get()), &created));
  OwnCompilation compilation(created, nn_compilation_free);
  for (const auto &[driver, path] : options.driverLibraries)
    check(nn_compilation_set_driver_library(created, driver.c_str(),
                                            path.c_str()));
  if (!isIsolated)
    check(nn_compilation_disable_isolation(created));
  return compilation;
}

DriverSource Subject::driverOf(uint32_t device, bool isIsolated) const {
  const char *name = model().devices[device].driver_name;
  DriverSource source{name, builtInDriver(name), "", isIsolated};
  for (const auto &[driver, path] : options.driverLibraries)
    if (driver == name)
      source.pluginPath = path;
  return source;
}

/// Wide integers stay zero, since they may be indices.
static void randomize(uint32_t dtype, Data &data, std::mt19937 &random) {
  std::uniform_real_distribution<float> real(-1, 1);
  if (dtype == NN_FLOAT32)
    std::generate_n(reinterpret_cast<float *>(data.data()),
                    data.size() / sizeof(float), [&] { return real(random); });
  else if (dtype == NN_INT8 || dtype == NN_UINT8 || dtype == NN_INT16)
    std::ranges::generate(data, [&] { return std::byte(random()); });
}

Sample Subject::makeSample(unsigned seed) const {
  std::mt19937 random(seed);
  Tensors tensors(model());
  check(tensors.allocate());
  std::vector<Data> ports(model().portCount());
  for (uint32_t slot = 0; slot < ports.size(); ++slot) {
    const Slot &port = model().slots[slot];
    if (port.bytes == NN_DYNAMIC)
      throw run::Failure("'" + name() +
                         "' has dynamic sizes: compile it with "
                         "nn-compile --input-shape, and give the library");
    ports[slot].resize(port.bytes);
    randomize(port.dtype, ports[slot], random);
    tensors.bind(slot, ports[slot].data(), port.bytes);
  }

  Sample sample(model().slots.size());
  auto keep = [&](std::span<const uint32_t> slots) {
    for (uint32_t slot : slots) {
      Bytes data = bytesAt(tensors.data(slot), tensors.bytes(slot));
      sample[slot] = {{tensors.shape(slot).begin(), tensors.shape(slot).end()},
                      {data.begin(), data.end()}};
    }
  };
  CpuRunner cpu(reference(), tensors);
  check(cpu.allocate());
  for (uint32_t index = 0; index < model().steps.size(); ++index) {
    const Step &step = model().steps[index];
    if (step.kind != NN_STEP_REGION)
      throw run::Failure(
          "'" + name() +
          "' has steps inside a branch or loop: name a model without one");
    keep(step.inputSlots());
    if (reference().region(index).infer_shapes)
      check(cpu.sizeOutputs(index));
    if (reference().region(index).run)
      check(cpu.run(index));
    else
      for (uint32_t slot : step.outputSlots())
        std::memset(tensors.data(slot), 0, tensors.bytes(slot));
    keep(step.outputSlots());
  }
  return sample;
}

} // namespace nn::conformance
