#include "Socket.h"

#include <algorithm>
#include <cstring>
#include <poll.h>
#include <sys/socket.h>

namespace nn::runtime {

/// The kernel limits a message's size, so a long packet travels in pieces. All
/// but the last have one byte more than this, which tells them from it.
constexpr size_t pieceWords = 8192;
constexpr size_t unfinishedBytes = pieceWords * sizeof(uint64_t) + 1;

nn_status Socket::makePair(Socket &ours, FileDescriptor &theirs) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return fail(NN_OUT_OF_MEMORY, "cannot make a socket: %s",
                std::strerror(errno));
  ours = Socket(FileDescriptor(ends[0]));
  theirs = FileDescriptor(ends[1]);
  return NN_OK;
}

bool Socket::waitFor(short event, int64_t deadline) const {
  pollfd watch{descriptor.get(), event, 0};
  for (;;) {
    int64_t left = std::max<int64_t>(deadline - now(), 0);
    timespec timeout{left / second, left % second};
    int ready =
        ppoll(&watch, 1, deadline == never ? nullptr : &timeout, nullptr);
    if (ready >= 0 || errno != EINTR)
      return ready > 0;
  }
}

bool Socket::waitForHangUp(int64_t deadline) const {
  return !isStillOurs() || waitFor(POLLRDHUP, deadline);
}

Delivery Socket::send(Words packet, int attachment, int64_t deadline) const {
  if (!isStillOurs())
    return Delivery::Closed;
  for (; packet.size() > pieceWords; packet = packet.subspan(pieceWords))
    if (Delivery sent =
            sendPiece(bytesAt(packet.data(), unfinishedBytes), -1, deadline);
        sent != Delivery::Done)
      return sent;
  return sendPiece(std::as_bytes(packet), attachment, deadline);
}

Delivery Socket::sendPiece(Bytes piece, int attachment,
                           int64_t deadline) const {
  iovec contents{const_cast<std::byte *>(piece.data()), piece.size()};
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
    if (!waitFor(POLLOUT, deadline))
      return Delivery::TimedOut;
  }
  return Delivery::Done;
}

Delivery Socket::receive(Words &packet, FileDescriptor *attachment,
                         int64_t deadline) {
  for (size_t bytes = 0; wordsSoFar < maxPacketWords;
       wordsSoFar += pieceWords) {
    if (Delivery came = receivePiece(bytes, attachment, deadline);
        came != Delivery::Done)
      return came;
    if (bytes == unfinishedBytes)
      continue;
    if (bytes % sizeof(uint64_t) != 0)
      break;
    packet = {inbox.data(),
              std::exchange(wordsSoFar, 0) + bytes / sizeof(uint64_t)};
    return Delivery::Done;
  }
  wordsSoFar = 0;
  return Delivery::Malformed;
}

Delivery Socket::receivePiece(size_t &bytes, FileDescriptor *attachment,
                              int64_t deadline) {
  inbox.resize(std::max(inbox.size(), wordsSoFar + pieceWords + 1));
  iovec contents{&inbox[wordsSoFar], unfinishedBytes};
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
  msghdr message{};
  message.msg_iov = &contents;
  message.msg_iovlen = 1;
  if (attachment) {
    message.msg_control = rights;
    message.msg_controllen = CMSG_LEN(sizeof(int)); // Room for just one.
  }
  if (!waitFor(POLLIN, deadline))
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
  bytes = length;
  return message.msg_flags & MSG_TRUNC ? Delivery::Malformed : Delivery::Done;
}

} // namespace nn::runtime
