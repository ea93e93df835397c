#ifndef NN_RUNTIME_ISOLATION_SOCKET_H
#define NN_RUNTIME_ISOLATION_SOCKET_H

#include "FileDescriptor.h"
#include "Packet.h"

namespace nn::runtime {

/// How sending or receiving ended.
enum class Delivery { Done, TimedOut, Closed, Malformed };

/// One end of a local socket that keeps packets apart. No call raises SIGPIPE.
class Socket {
public:
  Socket() = default;
  explicit Socket(FileDescriptor descriptor)
      : descriptor(std::move(descriptor)) {}

  static nn_status makePair(Socket &ours, FileDescriptor &theirs);

  /// `attachment` is a descriptor to pass along, or negative.
  Delivery send(Words packet, int attachment, int64_t deadline) const;
  /// `packet` lasts until the next call. An attachment is dropped unless there
  /// is a place for it. After a timeout, the next call goes on with the packet.
  Delivery receive(Words &packet, FileDescriptor *attachment, int64_t deadline);
  /// False if the other end is still open at the deadline.
  bool waitForHangUp(int64_t deadline) const;
  bool isStillOurs() const { return descriptor.isStillOurs(); }

private:
  Delivery sendPiece(Bytes piece, int attachment, int64_t deadline) const;
  Delivery receivePiece(size_t &bytes, FileDescriptor *attachment,
                        int64_t deadline);
  bool waitFor(short event, int64_t deadline) const;

  FileDescriptor descriptor;
  std::vector<uint64_t> inbox;
  size_t wordsSoFar = 0; ///< Of a packet that has come in part.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_SOCKET_H
