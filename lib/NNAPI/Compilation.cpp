// The C API of compilations.

#include "Model.h"
#include "PreparedModel.h"
#include "nn/Runtime/Device/Faults.h"

#include <cstring>
#include <filesystem>

using namespace nn::nnapi;
using Compilation = ANeuralNetworksCompilation;

const std::shared_ptr<const PreparedModel> &Compilation::getPrepared() const {
  requireState(prepared != nullptr,
               "the compilation is not finished, or is not valid");
  return prepared;
}

int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      Compilation **compilation) {
  return create(__func__, compilation, [&] {
    requireGiven(model);
    return new Compilation{.settings = {.graph = model->getFinished(),
                                        .devices = getDefaultDevices()}};
  });
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const Device *const *devices,
                                                uint32_t deviceCount,
                                                Compilation **compilation) {
  return create(__func__, compilation, [&] {
    requireGiven(model);
    Devices chosen = readDevices(devices, deviceCount);
    return new Compilation{.settings = {.graph = model->getFinished(),
                                        .devices = chosen,
                                        .hasChosenDevices = true,
                                        .mode = NN_MODE_NO_FALLBACK}};
  });
}

void ANeuralNetworksCompilation_free(Compilation *compilation) {
  delete compilation;
}

/// Calls `body` with the settings. `hasArguments` is false if one is null.
template <typename Body>
static int adjust(const char *function, Compilation *compilation, Body body,
                  bool hasArguments = true) {
  return enter(function, [&] {
    requireGiven(compilation, hasArguments);
    requireState(compilation->isOpen, "the compilation is finished");
    body(compilation->settings);
  });
}

int ANeuralNetworksCompilation_setPreference(Compilation *compilation,
                                             int32_t preference) {
  return adjust(__func__, compilation, [&](Settings &settings) {
    constexpr std::array ours{NN_PREFER_LOW_POWER, NN_PREFER_FAST,
                              NN_PREFER_SUSTAINED};
    requireData(uint32_t(preference) < ours.size(), preference,
                " is not a preference");
    settings.preference = ours[preference];
  });
}

int ANeuralNetworksCompilation_setPriority(Compilation *compilation,
                                           int priority) {
  return adjust(__func__, compilation, [&](Settings &settings) {
    bool isLow = priority == ANEURALNETWORKS_PRIORITY_LOW;
    bool isHigh = priority == ANEURALNETWORKS_PRIORITY_HIGH;
    requireData(isLow || isHigh || priority == ANEURALNETWORKS_PRIORITY_MEDIUM,
                priority, " is not a priority");
    settings.priority = isLow    ? NN_PRIORITY_LOW
                        : isHigh ? NN_PRIORITY_HIGH
                                 : NN_PRIORITY_MEDIUM;
  });
}

int ANeuralNetworksCompilation_setTimeout(Compilation *compilation,
                                          uint64_t duration) {
  return adjust(__func__, compilation, [&](Settings &settings) {
    requireData(settings.isSingleDevice(),
                "a timeout needs createForDevices with one device");
    settings.timeout = duration;
  });
}

static std::shared_ptr<Caching> makeCaching(const uint8_t *token) {
  auto caching = std::make_shared<Caching>();
  std::memcpy(caching->token.data(), token, caching->token.size());
  return caching;
}

int ANeuralNetworksCompilation_setCaching(Compilation *compilation,
                                          const char *directory,
                                          const uint8_t *token) {
  auto set = [&](Settings &settings) {
    settings.caching = nullptr;
    if (!*directory)
      return log("setCaching", "the directory is empty, so nothing is cached");
    std::shared_ptr<Caching> caching = makeCaching(token);
    caching->directory = std::filesystem::absolute(directory);
    caching->code = nn::runtime::makeDirectoryCache(directory);
    settings.caching = caching;
  };
  return adjust(__func__, compilation, set, directory && token);
}

static std::vector<nn::runtime::FileDescriptor> duplicate(const int *files,
                                                          uint32_t count) {
  std::vector<nn::runtime::FileDescriptor> copies;
  for (int file : std::span(files, count))
    requireData(
        bool(copies.emplace_back(nn::runtime::FileDescriptor::duplicate(file))),
        "cannot duplicate descriptor ", file);
  return copies;
}

int SL_ANeuralNetworksCompilation_setCachingFromFds(
    Compilation *compilation, const int *modelFiles, uint32_t modelFileCount,
    const int *dataFiles, uint32_t dataFileCount, const uint8_t *token) {
  auto set = [&](Settings &settings) {
    std::shared_ptr<Caching> caching = makeCaching(token);
    caching->code =
        nn::runtime::makeDescriptorCache(duplicate(modelFiles, modelFileCount));
    caching->stepFiles = duplicate(dataFiles, dataFileCount);
    settings.caching = caching;
  };
  return adjust(__func__, compilation, set,
                (modelFiles || modelFileCount == 0) &&
                    (dataFiles || dataFileCount == 0) && token);
}

int nn_nnapi_set_mode(Compilation *compilation, nn_mode mode) {
  return adjust(__func__, compilation, [&](Settings &settings) {
    requireData(uint32_t(mode) <= NN_MODE_NO_FALLBACK, "there is no such mode");
    settings.mode = mode;
  });
}

int nn_nnapi_inject_fault(Compilation *compilation, nn_fault fault) {
  return adjust(__func__, compilation, [&](Settings &settings) {
    requireData(uint32_t(fault) <= nn::runtime::lastFault,
                "there is no such fault");
    settings.fault = fault;
  });
}

int ANeuralNetworksCompilation_finish(Compilation *compilation) {
  return adjust(__func__, compilation, [&](Settings &settings) {
    compilation->isOpen = false;
    compilation->prepared = std::make_shared<PreparedModel>(settings);
  });
}

// The runtime prefers the same of every port, as its alignment and its padding.
static int getPreferred(const char *function, const Compilation *compilation,
                        nn_direction direction, uint32_t index,
                        uint32_t *bytes) {
  return enter(function, [&] {
    requireGiven(compilation, bytes);
    compilation->getPrepared()->getPort(direction, index);
    *bytes = NN_ALIGNMENT;
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const Compilation *compilation, uint32_t index, uint32_t *alignment) {
  return getPreferred(__func__, compilation, NN_INPUT, index, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const Compilation *compilation, uint32_t index, uint32_t *alignment) {
  return getPreferred(__func__, compilation, NN_OUTPUT, index, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const Compilation *compilation, uint32_t index, uint32_t *padding) {
  return getPreferred(__func__, compilation, NN_INPUT, index, padding);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const Compilation *compilation, uint32_t index, uint32_t *padding) {
  return getPreferred(__func__, compilation, NN_OUTPUT, index, padding);
}
