// A named pipe, in messages. Each begins with its attachment, as a handle that
// the sender has put into the receiver's process, or with zero.

#include "Runtime/Platform/LocalSocket.h"

#include "Runtime/Support/Error.h"
#include "Runtime/Support/Text.h"
#include "Win32.h"
#include "nn/Runtime/Platform/Clock.h"

#include <atomic>
#include <cstddef>
#include <cstring>

namespace nn::runtime {

namespace {
struct PipeMessage {
  HANDLE attachment;
  std::byte contents[LocalSocket::longestMessage];
};
} // namespace

constexpr DWORD headBytes = offsetof(PipeMessage, contents);

nn_status LocalSocket::makePair(LocalSocket &ours, FileDescriptor &theirs) {
  static std::atomic<uint32_t> count;
  char name[80];
  formatText(name, R"(\\.\pipe\nn-mlir-%u-%u-%u)",
             unsigned(GetCurrentProcessId()), ++count, unsigned(now()));
  // It has room for one client. If another gets there first, ours fails.
  FileDescriptor own = adoptHandle(CreateNamedPipeA(
      name,
      PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS, 1,
      2 * sizeof(PipeMessage), 2 * sizeof(PipeMessage), 0, nullptr));
  theirs = own ? adoptHandle(CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0,
                                         nullptr, OPEN_EXISTING,
                                         FILE_FLAG_OVERLAPPED, nullptr))
               : FileDescriptor();
  DWORD mode = PIPE_READMODE_MESSAGE;
  if (!theirs ||
      !SetNamedPipeHandleState(handleOf(theirs.get()), &mode, nullptr, nullptr))
    return fail(NN_OUT_OF_MEMORY, "cannot make a pipe: %s",
                describeLastError().data());
  ours = LocalSocket(std::move(own));
  return NN_OK;
}

/// Reads or writes a message of up to `bytes`, which becomes its length.
static Delivery transfer(auto move, HANDLE pipe, PipeMessage &message,
                         DWORD &bytes, int64_t deadline) {
  Handle event(CreateEventW(nullptr, true, false, nullptr));
  OVERLAPPED progress{};
  progress.hEvent = event.get();
  if (!event)
    return Delivery::Closed;
  if (!move(pipe, &message, bytes, nullptr, &progress)) {
    if (GetLastError() != ERROR_IO_PENDING)
      return GetLastError() == ERROR_MORE_DATA ? Delivery::Malformed
                                               : Delivery::Closed;
    // A wait may end a tick early.
    while (WaitForSingleObject(event.get(), millisecondsUntil(deadline)) ==
           WAIT_TIMEOUT)
      if (hasPassed(deadline) && CancelIoEx(pipe, &progress))
        break;
  }
  if (GetOverlappedResult(pipe, &progress, &bytes, true))
    return Delivery::Done;
  return GetLastError() == ERROR_OPERATION_ABORTED ? Delivery::TimedOut
         : GetLastError() == ERROR_MORE_DATA       ? Delivery::Malformed
                                                   : Delivery::Closed;
}

Delivery LocalSocket::sendMessage(Bytes bytes, int attachment,
                                  int64_t deadline) const {
  PipeMessage message;
  message.attachment = nullptr;
  if (attachment >= 0) {
    Handle receiver(OpenProcess(PROCESS_DUP_HANDLE, false, DWORD(peer)));
    if (!DuplicateHandle(GetCurrentProcess(), handleOf(attachment),
                         receiver.get(), &message.attachment, 0, false,
                         DUPLICATE_SAME_ACCESS))
      return Delivery::Closed;
  }
  std::memcpy(message.contents, bytes.data(), bytes.size());
  DWORD length = headBytes + bytes.size();
  return transfer(WriteFile, handleOf(descriptor.get()), message, length,
                  deadline);
}

Delivery LocalSocket::receiveMessage(std::span<std::byte> &buffer,
                                     FileDescriptor *attachment,
                                     int64_t deadline) const {
  PipeMessage message;
  DWORD length = headBytes + longestMessage;
  if (Delivery came = transfer(ReadFile, handleOf(descriptor.get()), message,
                               length, deadline);
      came != Delivery::Done)
    return came;
  if (length < headBytes || length - headBytes > buffer.size())
    return Delivery::Malformed;
  if (attachment)
    *attachment = adoptHandle(message.attachment);
  buffer = buffer.first(length - headBytes);
  std::memcpy(buffer.data(), message.contents, buffer.size());
  return Delivery::Done;
}

bool LocalSocket::waitForHangUp(int64_t deadline) const {
  for (; PeekNamedPipe(handleOf(descriptor.get()), nullptr, 0, nullptr, nullptr,
                       nullptr);
       Sleep(1))
    if (hasPassed(deadline))
      return false;
  return true;
}

} // namespace nn::runtime
