// Darwin has no SOCK_SEQPACKET. So this is a stream, in which each message
// follows its length, and its attachment comes with that.

#include "Runtime/Platform/LocalSocket.h"

#include "Runtime/Platform/Posix/Poll.h"
#include "Runtime/Platform/Posix/SocketMessage.h"
#include "Runtime/Support/Error.h"

#include <fcntl.h>

namespace nn::runtime {

nn_status LocalSocket::makePair(LocalSocket &ours, FileDescriptor &theirs) {
  int ends[2], room = 2 * longestMessage;
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
    return fail(NN_OUT_OF_MEMORY, "cannot make a socket: %s",
                std::strerror(errno));
  for (int end : ends) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(end, F_SETFL, O_NONBLOCK);
    for (int buffer : {SO_SNDBUF, SO_RCVBUF})
      setsockopt(end, SOL_SOCKET, buffer, &room, sizeof room);
  }
  ours = LocalSocket(FileDescriptor(ends[0]));
  theirs = FileDescriptor(ends[1]);
  return NN_OK;
}

bool LocalSocket::waitForHangUp(int64_t deadline) const {
  return !isStillOurs() ||
         pollUntil(descriptor.get(), hangUp, deadline) & (hangUp | POLLHUP);
}

static Delivery sendAll(int socket, Bytes rest, int attachment,
                        int64_t deadline) {
  while (!rest.empty()) {
    SocketMessage message(rest);
    if (attachment >= 0)
      message.attach(attachment);
    if (ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL); sent > 0) {
      rest = rest.subspan(sent);
      attachment = -1;
    } else if (errno != EAGAIN) {
      return Delivery::Closed;
    } else if (!pollUntil(socket, POLLOUT, deadline)) {
      return Delivery::TimedOut;
    }
  }
  return Delivery::Done;
}

/// For the rest of a message that has begun, and so must come soon.
static Delivery receiveAll(int socket, std::span<std::byte> rest,
                           FileDescriptor *attachment, int64_t deadline) {
  while (!rest.empty()) {
    if (!pollUntil(socket, POLLIN, std::max(deadline, deadlineAfter(second))))
      return Delivery::Malformed;
    SocketMessage message(rest);
    message.expectAttachment();
    ssize_t length = recvmsg(socket, &message, 0);
    if (length <= 0)
      return Delivery::Closed;
    // One that is not taken would stay open here.
    if (FileDescriptor file = message.takeAttachment(); file && attachment) {
      fcntl(file.get(), F_SETFD, FD_CLOEXEC);
      *attachment = std::move(file);
    }
    rest = rest.subspan(length);
  }
  return Delivery::Done;
}

Delivery LocalSocket::sendMessage(Bytes bytes, int attachment,
                                  int64_t deadline) const {
  uint32_t length = bytes.size();
  Delivery sent = sendAll(descriptor.get(), bytesAt(&length, sizeof length),
                          attachment, deadline);
  return sent == Delivery::Done ? sendAll(descriptor.get(), bytes, -1, deadline)
                                : sent;
}

Delivery LocalSocket::receiveMessage(std::span<std::byte> &buffer,
                                     FileDescriptor *attachment,
                                     int64_t deadline) const {
  if (!pollUntil(descriptor.get(), POLLIN, deadline))
    return Delivery::TimedOut;
  uint32_t length = 0;
  if (Delivery came = receiveAll(descriptor.get(),
                                 std::as_writable_bytes(std::span(&length, 1)),
                                 attachment, deadline);
      came != Delivery::Done)
    return came;
  if (length > buffer.size())
    return Delivery::Malformed;
  buffer = buffer.first(length);
  return receiveAll(descriptor.get(), buffer, nullptr, deadline);
}

} // namespace nn::runtime
