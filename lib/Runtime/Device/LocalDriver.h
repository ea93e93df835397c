#ifndef NN_RUNTIME_DEVICE_LOCALDRIVER_H
#define NN_RUNTIME_DEVICE_LOCALDRIVER_H

#include "DriverConnection.h"
#include "DriverTable.h"
#include "nn/Runtime/Platform/Fork.h"

namespace nn::runtime {

/// A driver in this process. Nothing can stop it, so a missed deadline is
/// noticed when it returns.
class LocalDriver : public DriverConnection {
public:
  explicit LocalDriver(DriverSource source) : source(std::move(source)) {}
  ~LocalDriver() override;

  /// A driver that another thread was in at a fork is never called again.
  bool isLost() const final {
    return DriverConnection::isLost() || activeCalls.wasCutByFork();
  }

  nn_status open(std::span<const char *const> options, const Limit &limit,
                 DriverIdentity &identity) override;
  nn_status prepare(const nn_driver_payload &payload, Bytes saved,
                    nn_fault fault, const Limit &limit,
                    void *&program) override;
  nn_status save(void *program, const Limit &limit,
                 std::vector<std::byte> &saved) override;
  nn_status allocate(uint64_t bytes, void *&memory) override;
  void release(void *memory) override;
  nn_status upload(void *memory, const void *source, uint64_t bytes,
                   uint64_t keptBytes) override;
  nn_status download(void *memory, void *destination, uint64_t bytes) override;
  nn_status execute(StepCall &step) override;

private:
  nn_status corrupt(const nn_driver_tensor &output);
  template <typename Function, typename... Arguments>
  nn_status call(nn_fault fault, int64_t deadline, Function function,
                 Arguments... arguments);

  DriverSource source;
  ActiveCalls activeCalls;
  nn_driver driver{};
  nn_driver_cache cache{};
  bool actsOutFaults = false;
  void *device = nullptr;
  std::vector<void *> programs;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_LOCALDRIVER_H
