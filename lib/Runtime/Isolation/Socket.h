#ifndef NN_RUNTIME_ISOLATION_SOCKET_H
#define NN_RUNTIME_ISOLATION_SOCKET_H

#include "Packet.h"
#include "Runtime/Platform/LocalSocket.h"

namespace nn::runtime {

/// Carries packets of any length.
class Socket : public LocalSocket {
public:
  using LocalSocket::LocalSocket;

  /// `attachment` is a descriptor to pass along, or negative.
  Delivery send(Words packet, int attachment, int64_t deadline) const;
  /// `packet` lasts until the next call. An attachment is dropped unless there
  /// is a place for it. After a timeout, the next call goes on with the packet.
  Delivery receive(Words &packet, FileDescriptor *attachment, int64_t deadline);

private:
  std::vector<uint64_t> inbox;
  size_t wordsSoFar = 0; ///< Of a packet that has come in part.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_SOCKET_H
