#ifndef NN_DRIVER_HOST_SERVER_H
#define NN_DRIVER_HOST_SERVER_H

#include "Runtime/Device/LocalDriver.h"
#include "Runtime/Isolation/Socket.h"
#include "Runtime/Platform/SharedMemory.h"

#include <map>
#include <mutex>

namespace nn::runtime {

/// Answers the runtime's requests with one driver. The control socket and each
/// channel have a thread of their own.
class Server {
public:
  /// Returns when the runtime closes the device, or hangs up.
  void serveControl(Socket &socket);

private:
  /// Device memory, and the shared memory through which its contents travel.
  struct MemorySlot {
    explicit MemorySlot(LocalDriver &driver) : driver(driver) {}
    ~MemorySlot() {
      if (handle)
        driver.release(handle);
    }

    LocalDriver &driver;
    SharedMemory staging;
    void *handle = nullptr;
  };

  struct Program {
    void *handle = nullptr;
    size_t inputCount = 0, outputCount = 0;
  };

  /// One thread's working memory, so that a steady request allocates nothing.
  struct Exchange {
    PacketReader request;
    FileDescriptor attachment;
    PacketWriter reply;
    StepRequest step;
    std::vector<nn_driver_tensor> arguments;
    std::vector<std::shared_ptr<MemorySlot>> slotsInUse;
  };

  void serveSocket(Socket socket);
  void serveBurst(const SharedMemory &memory, uint64_t pollNanoseconds);
  /// Always leaves a reply. Only the control socket may ask for more than a
  /// step.
  Words respond(Words packet, Exchange &exchange, bool isControl);
  nn_status dispatch(Request request, Exchange &exchange);

  nn_status open(Exchange &exchange);
  nn_status prepare(Exchange &exchange);
  nn_status save(Exchange &exchange);
  nn_status adopt(Exchange &exchange);
  nn_status release(Exchange &exchange);
  nn_status download(Exchange &exchange);
  nn_status openChannel(Request request, Exchange &exchange);
  nn_status execute(Exchange &exchange);
  /// The step's slots that the runtime has not provided yet.
  std::vector<uint64_t> findUnknownSlots(const StepRequest &step);
  nn_status bindArguments(Exchange &exchange);

  nn_status findProgram(uint64_t number, Program &program);
  nn_status findSlot(uint64_t number, uint64_t bytes,
                     std::shared_ptr<MemorySlot> &slot);

  std::string driverName;
  std::unique_ptr<LocalDriver> driver;
  bool isOpen = false;
  std::mutex mutex;              ///< For the tables.
  std::vector<Program> programs; ///< Their numbers start at one.
  std::map<uint64_t, std::shared_ptr<MemorySlot>> slots;
};

} // namespace nn::runtime

#endif // NN_DRIVER_HOST_SERVER_H
