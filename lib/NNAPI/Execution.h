#ifndef NN_LIB_NNAPI_EXECUTION_H
#define NN_LIB_NNAPI_EXECUTION_H

#include "Memory.h"
#include "PreparedModel.h"

#include <functional>

namespace nn::nnapi {

constexpr uint64_t kDefaultLoopTimeout = 2'000'000'000;
constexpr uint64_t kMaxLoopTimeout = 15'000'000'000;

/// An execution's inputs, or its outputs.
struct Arguments {
  explicit Arguments(size_t count)
      : bound(count), memories(count), copies(count) {}

  std::vector<Argument> bound;
  std::vector<std::shared_ptr<Memory>> memories;
  /// In place of a buffer that the runtime cannot take as it is.
  std::vector<std::vector<std::byte>> copies;
};

struct OutputShape {
  Sizes sizes;
  bool fits = true;
};

} // namespace nn::nnapi

struct ANeuralNetworksBurst {
  std::shared_ptr<const nn::nnapi::PreparedModel> prepared;
  std::atomic<bool> isInUse = false;
  /// The runtime's burst serves the specialisation that ran last.
  std::shared_ptr<nn::nnapi::Specialization> specialization;
  nn::nnapi::Owned<nn_burst, nn_burst_free> channel;
};

struct ANeuralNetworksExecution {
  explicit ANeuralNetworksExecution(
      std::shared_ptr<const nn::nnapi::PreparedModel> prepared);
  ~ANeuralNetworksExecution() { useSpecialization(nullptr); }

  /// Checks all that can be checked at once, and makes it `Computing`.
  void begin();
  /// Follows `begin`, and makes it `Completed`. `prepare` may wait, throw, and
  /// give another deadline.
  ResultCode compute(const char *function,
                     ANeuralNetworksBurst *burst = nullptr,
                     const std::function<nn::nnapi::Deadline()> &prepare = {});

  std::shared_ptr<const nn::nnapi::PreparedModel> prepared;
  enum class State { Preparing, Computing, Completed };
  std::atomic<State> state = State::Preparing;
  nn::nnapi::Arguments inputs, outputs;
  bool isReusable = false, isTimed = false, allowsPadding = false;
  uint64_t timeout = 0, loopTimeout = nn::nnapi::kDefaultLoopTimeout;

  // Of the last computation.
  ResultCode result = ANEURALNETWORKS_OP_FAILED;
  std::vector<nn::nnapi::OutputShape> shapes;
  bool hasRun = false;
  nn::nnapi::RuntimeExecution runner;

private:
  void useSpecialization(std::shared_ptr<nn::nnapi::Specialization> wanted);
  /// As this computation made it, or else as the specialisation declares it.
  nn_tensor_info describeOutput(uint32_t index) const;
  /// False if all shapes are fixed and a buffer is short. That is then the
  /// whole answer.
  bool needsRun() const;
  void bindInputs();
  void bindOutputs();
  void launch(ANeuralNetworksBurst *burst);
  bool growOmittedOutputs();
  ResultCode collectOutputs();

  nn::nnapi::Deadline deadline;
  std::shared_ptr<nn::nnapi::Specialization> specialization;
  uint64_t entropy = 0;
};

#endif // NN_LIB_NNAPI_EXECUTION_H
