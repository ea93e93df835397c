#ifndef NN_RUNTIME_PLATFORM_LOCALSOCKET_H
#define NN_RUNTIME_PLATFORM_LOCALSOCKET_H

#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/model_abi.h"

namespace nn::runtime {

/// How sending or receiving ended.
enum class Delivery { Done, TimedOut, Closed, Malformed };

/// One end of a connection between two processes, which keeps messages apart
/// and can pass open files. No call raises a signal.
class LocalSocket {
public:
  /// Any message up to this size can be sent.
  static constexpr size_t longestMessage = (64 << 10) + 1;

  LocalSocket() = default;
  explicit LocalSocket(FileDescriptor descriptor)
      : descriptor(std::move(descriptor)) {}

  static nn_status makePair(LocalSocket &ours, FileDescriptor &theirs);

  /// The process at the other end, which some systems must know to pass it
  /// files.
  void setPeer(int64_t process) { peer = process; }

  /// `attachment` is a descriptor to pass along, or negative.
  Delivery sendMessage(Bytes message, int attachment, int64_t deadline) const;
  /// Shortens `buffer` to the message. One that does not fit is malformed. An
  /// attachment is dropped unless there is a place for it.
  Delivery receiveMessage(std::span<std::byte> &buffer,
                          FileDescriptor *attachment, int64_t deadline) const;
  /// False if the other end is still open at the deadline.
  bool waitForHangUp(int64_t deadline) const;
  bool isStillOurs() const { return descriptor.isStillOurs(); }

private:
  FileDescriptor descriptor;
  int64_t peer = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_LOCALSOCKET_H
