#include "Socket.h"

#include <algorithm>

namespace nn::runtime {

/// A long packet travels in pieces. All
/// but the last have one byte more than this, which tells them from it.
constexpr size_t pieceWords =
    (LocalSocket::longestMessage - 1) / sizeof(uint64_t);
constexpr size_t unfinishedBytes = pieceWords * sizeof(uint64_t) + 1;

Delivery Socket::send(Words packet, int attachment, int64_t deadline) const {
  if (!isStillOurs())
    return Delivery::Closed;
  for (; packet.size() > pieceWords; packet = packet.subspan(pieceWords))
    if (Delivery sent =
            sendMessage(bytesAt(packet.data(), unfinishedBytes), -1, deadline);
        sent != Delivery::Done)
      return sent;
  return sendMessage(std::as_bytes(packet), attachment, deadline);
}

Delivery Socket::receive(Words &packet, FileDescriptor *attachment,
                         int64_t deadline) {
  for (; wordsSoFar < maxPacketWords; wordsSoFar += pieceWords) {
    inbox.resize(std::max(inbox.size(), wordsSoFar + pieceWords + 1));
    std::span<std::byte> piece =
        std::as_writable_bytes(std::span(inbox).subspan(wordsSoFar))
            .first(unfinishedBytes);
    if (Delivery came = receiveMessage(piece, attachment, deadline);
        came != Delivery::Done)
      return came;
    size_t bytes = piece.size();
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

} // namespace nn::runtime
