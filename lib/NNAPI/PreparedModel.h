// A finished compilation: a model, and its compiled specialisations.
#ifndef NN_NNAPI_PREPAREDMODEL_H
#define NN_NNAPI_PREPAREDMODEL_H

#include "Device.h"

#include "nn/Runtime/Cache/FileCache.h"
#include "nn/Runtime/Platform/Fork.h"

#include <atomic>
#include <list>
#include <mutex>
#include <set>

namespace nn::nnapi {

struct Caching {
  std::array<std::byte, ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN> token;
  std::unique_ptr<runtime::FileCache> code;
  /// Where the runtime keeps the devices' steps: one of these two.
  std::string directory;
  std::vector<runtime::FileDescriptor> stepFiles;
};

struct Settings {
  bool isSingleDevice() const {
    return hasChosenDevices && devices.size() == 1;
  }

  std::shared_ptr<const Graph> graph;
  Devices devices;
  bool hasChosenDevices = false;
  nn_mode mode = NN_MODE_FALLBACK;
  nn_preference preference = NN_PREFER_FAST;
  nn_priority priority = NN_PRIORITY_MEDIUM;
  nn_fault fault = NN_FAULT_NONE;
  uint64_t timeout = 0;
  std::shared_ptr<const Caching> caching;
};

/// What an execution has bound to an input or output.
struct Argument {
  bool holds(size_t length) const {
    return isOmitted || length <= bytes.size();
  }

  bool isBound = false, isOmitted = false;
  Sizes sizes;
  /// An input's are exactly its tensor.
  std::span<std::byte> bytes;
};

using RuntimeExecution = Owned<nn_execution, nn_execution_free>;

/// The model, compiled for some shapes, omissions and values of its inputs.
class Specialization {
public:
  Specialization(Bytes code, const Settings &settings, Deadline deadline);

  const nn_model *getModel() const { return nn_library_model(library.get()); }
  const nn_compilation *getCompilation() const { return compilation.get(); }

  // Many programs make an execution for each inference. These spare them a new
  // arena each time.
  RuntimeExecution acquireExecution();
  void releaseExecution(RuntimeExecution execution);

  std::atomic<bool> hasLoggedFallback = false;

private:
  Owned<nn_library, nn_library_close> library;
  Owned<nn_compilation, nn_compilation_free> compilation;
  runtime::ForkSafeMutex mutex;
  RuntimeExecution idle;
};

class PreparedModel {
public:
  /// It compiles at once, unless that has to wait for what is bound.
  explicit PreparedModel(Settings settings);

  const Settings settings;

  /// An input or output of the model. A bad index is BAD_DATA.
  const Operand &getPort(nn_direction direction, uint32_t index) const;
  /// Those whose steps use it, as far as that is known.
  std::set<std::string> findDevicesOf(nn_direction direction,
                                      uint32_t index) const;

  /// Whether the input stays one in its specialisation, and is not compiled in.
  bool isPassed(size_t index, const Argument &input) const;
  std::shared_ptr<Specialization>
  getSpecialization(std::span<const Argument> inputs, Deadline deadline) const;

private:
  std::string describe(std::span<const Argument> inputs) const;
  Graph specialize(std::span<const Argument> inputs) const;
  std::shared_ptr<Specialization> build(const Graph &graph,
                                        Deadline deadline) const;

  /// The specialisation that was compiled at once, if any.
  std::shared_ptr<Specialization> eager;
  mutable runtime::ForkSafeMutex mutex;
  /// By their descriptions. The one that was used last comes first.
  mutable std::list<std::pair<std::string, std::shared_ptr<Specialization>>>
      specializations;
};

} // namespace nn::nnapi

struct ANeuralNetworksCompilation {
  /// It must be finished and valid.
  const std::shared_ptr<const nn::nnapi::PreparedModel> &getPrepared() const;

  nn::nnapi::Settings settings;
  bool isOpen = true;
  std::shared_ptr<const nn::nnapi::PreparedModel> prepared;
};

#endif // NN_NNAPI_PREPAREDMODEL_H
