#include "Runtime/Platform/LocalSocket.h"

#include "Poll.h"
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
  return !isStillOurs() || pollUntil(descriptor.get(), POLLRDHUP, deadline);
}

Delivery LocalSocket::sendMessage(Bytes bytes, int attachment,
                                  int64_t deadline) const {
  iovec contents{const_cast<std::byte *>(bytes.data()), bytes.size()};
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{};
  message.msg_iov = &contents;
  message.msg_iovlen = 1;
  if (attachment >= 0) {
    message.msg_control = rights;
    message.msg_controllen = sizeof rights;
    cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof(int));
    std::memcpy(CMSG_DATA(header), &attachment, sizeof(int));
  }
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
  iovec contents{buffer.data(), buffer.size()};
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
  msghdr message{};
  message.msg_iov = &contents;
  message.msg_iovlen = 1;
  if (attachment) {
    message.msg_control = rights;
    message.msg_controllen = CMSG_LEN(sizeof(int)); // Room for just one.
  }
  if (!pollUntil(descriptor.get(), POLLIN, deadline))
    return Delivery::TimedOut;
  ssize_t length =
      recvmsg(descriptor.get(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
  if (length <= 0)
    return Delivery::Closed;
  if (attachment) {
    int received = -1;
    if (cmsghdr *header = CMSG_FIRSTHDR(&message))
      std::memcpy(&received, CMSG_DATA(header), sizeof(int));
    *attachment = FileDescriptor(received);
  }
  buffer = buffer.first(length);
  return message.msg_flags & MSG_TRUNC ? Delivery::Malformed : Delivery::Done;
}

} // namespace nn::runtime
