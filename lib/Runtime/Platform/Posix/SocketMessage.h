#ifndef NN_RUNTIME_PLATFORM_POSIX_SOCKETMESSAGE_H
#define NN_RUNTIME_PLATFORM_POSIX_SOCKETMESSAGE_H

#include "nn/Runtime/Platform/FileDescriptor.h"

#include <cstring>
#include <sys/socket.h>

namespace nn::runtime {

/// The argument of sendmsg or recvmsg: bytes, and perhaps one descriptor.
struct SocketMessage : msghdr {
  explicit SocketMessage(Bytes bytes)
      : msghdr(),
        contents{const_cast<std::byte *>(bytes.data()), bytes.size()} {
    msg_iov = &contents;
    msg_iovlen = 1;
  }
  SocketMessage(const SocketMessage &) = delete;

  void attach(int descriptor) {
    msg_control = rights;
    msg_controllen = sizeof rights;
    cmsghdr *header = CMSG_FIRSTHDR(this);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof(int));
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
  }

  void expectAttachment() {
    msg_control = rights;
    msg_controllen = CMSG_LEN(sizeof(int)); // Room for just one.
  }

  FileDescriptor takeAttachment() {
    int received = -1;
    if (cmsghdr *header = CMSG_FIRSTHDR(this))
      std::memcpy(&received, CMSG_DATA(header), sizeof(int));
    return FileDescriptor(received);
  }

  iovec contents;
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {};
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_POSIX_SOCKETMESSAGE_H
