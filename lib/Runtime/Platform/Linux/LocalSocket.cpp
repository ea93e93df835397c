#include "Runtime/Platform/LocalSocket.h"

#include "Runtime/Platform/Posix/Poll.h"
#include "Runtime/Platform/Posix/SocketMessage.h"
#include "Runtime/Support/Error.h"

#include <cstring>
#include <sys/socket.h>

namespace nn::runtime {

nn_status LocalSocket::makePair(LocalSocket &ours, FileDescriptor &theirs) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return fail(NN_OUT_OF_MEMORY, "cannot make a socket: %s",
                std::strerror(errno));
  ours = LocalSocket(FileDescriptor(ends[0]));
  theirs = FileDescriptor(ends[1]);
  return NN_OK;
}

bool LocalSocket::waitForHangUp(int64_t deadline) const {
  return !isStillOurs() || pollUntil(descriptor.get(), hangUp, deadline);
}

Delivery LocalSocket::sendMessage(Bytes bytes, int attachment,
                                  int64_t deadline) const {
  SocketMessage message(bytes);
  if (attachment >= 0)
    message.attach(attachment);
  while (sendmsg(descriptor.get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
    if (errno != EAGAIN)
      return Delivery::Closed;
    if (!pollUntil(descriptor.get(), POLLOUT, deadline))
      return Delivery::TimedOut;
  }
  return Delivery::Done;
}

Delivery LocalSocket::receiveMessage(std::span<std::byte> &buffer,
                                     FileDescriptor *attachment,
                                     int64_t deadline) const {
  SocketMessage message(buffer);
  if (attachment)
    message.expectAttachment();
  if (!pollUntil(descriptor.get(), POLLIN, deadline))
    return Delivery::TimedOut;
  ssize_t length =
      recvmsg(descriptor.get(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  if (length <= 0)
    return Delivery::Closed;
  if (attachment)
    *attachment = message.takeAttachment();
  buffer = buffer.first(length);
  return message.msg_flags & MSG_TRUNC ? Delivery::Malformed : Delivery::Done;
}

} // namespace nn::runtime
