#ifndef NN_RUNTIME_DEVICE_DRIVERCONNECTION_H
#define NN_RUNTIME_DEVICE_DRIVERCONNECTION_H

#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/Support/Bytes.h"
#include "nn/Runtime/driver.h"

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nn::runtime {

/// Where a device's driver comes from: a plug-in if there is a path, or else
/// the table.
struct DriverSource {
  const char *name = nullptr;
  const nn_driver *table = nullptr;
  std::string pluginPath;
  bool isIsolated = false;
};

constexpr int64_t longestWait = 60 * second;

/// How long to wait for an isolated driver, where the application has set no
/// limit. The driver is not told, since the wait may grow while it works.
struct WaitBudget {
  int64_t slack = 0; ///< For a busy machine. Zero if the wait has no end.
  int64_t work = 0;  ///< A generous bound on what the call should take.
  /// Up to `longestWait` does not count, while the host touches new memory.
  bool mayCompile = false;
  /// Unless zero, the device is lost when the wait ends, but its host goes on
  /// for this long. If the call then ends, its time is put in `lateTime`.
  int64_t grace = 0;
  std::atomic<int64_t> *lateTime = nullptr;
};

/// Whichever ends first.
struct Limit {
  int64_t deadline = never;
  WaitBudget budget;
  /// Null, or set once nobody wants the result any more.
  const std::atomic<bool> *cancellation = nullptr;

  bool isCancelled() const { return cancellation && *cancellation; }
};

struct DriverIdentity {
  std::string name, version;
  bool savesPrograms = false;
};

/// A way to an isolated driver that one thread uses at a time.
class Channel {
public:
  virtual ~Channel() = default;
};

struct StepCall {
  void *program = nullptr;
  std::span<const nn_driver_tensor> inputs, outputs;
  /// For each output, whether a download follows, which a connection may then
  /// fold into the call.
  const uint8_t *isDownloaded = nullptr;
  nn_fault fault = NN_FAULT_NONE;
  Limit limit;
  Channel *channel = nullptr;
  bool isTimed = false;

  // The connection fills these in.
  uint64_t driverNanoseconds = 0;
  nn_transport transport = NN_TRANSPORT_DIRECT;
};

/// One opening of a device by its driver, in this process or in another. Its
/// calls are those of nn_driver, and a failure's text becomes the thread's.
class DriverConnection {
public:
  virtual ~DriverConnection() = default;

  /// Once lost, it stays so.
  virtual bool isLost() const { return lost; }
  void markLost() { lost = true; }
  /// Whether a lost device is still at a call that was given up on.
  virtual bool isFinishingLate() { return false; }

  /// `options` holds keys and values in turn.
  virtual nn_status open(std::span<const char *const> options,
                         const Limit &limit, DriverIdentity &identity) = 0;
  /// Loads the program from `saved`, unless that is empty. `program` stays null
  /// if the driver does not support the payload. It lasts as long as the
  /// connection.
  virtual nn_status prepare(const nn_driver_payload &payload, Bytes saved,
                            nn_fault fault, const Limit &limit,
                            void *&program) = 0;
  virtual nn_status save(void *program, const Limit &limit,
                         std::vector<std::byte> &saved) = 0;

  virtual nn_status allocate(uint64_t bytes, void *&memory) = 0;
  virtual void release(void *memory) = 0;
  /// The memory has the first `keptBytes` already.
  virtual nn_status upload(void *memory, const void *source, uint64_t bytes,
                           uint64_t keptBytes) = 0;
  virtual nn_status download(void *memory, void *destination,
                             uint64_t bytes) = 0;

  /// It is a burst if it has a time to poll for. A connection that needs no
  /// channel leaves it null.
  virtual nn_status openChannel(std::optional<uint64_t> /*pollNanoseconds*/,
                                std::unique_ptr<Channel> & /*channel*/) {
    return NN_OK;
  }
  virtual nn_status execute(StepCall &call) = 0;

private:
  std::atomic<bool> lost = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DRIVERCONNECTION_H
