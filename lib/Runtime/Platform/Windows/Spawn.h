#ifndef NN_RUNTIME_PLATFORM_WINDOWS_SPAWN_H
#define NN_RUNTIME_PLATFORM_WINDOWS_SPAWN_H

#include "Win32.h"
#include "nn/Runtime/Platform/Process.h"

namespace nn::runtime {

/// Starts `program`, which sees `command` as its arguments. It inherits only
/// the three standard streams that are given, of which any may be null. False,
/// with the reason in errno, if it cannot.
bool spawn(const std::string &program, const Command &command,
           std::array<HANDLE, 3> streams, DWORD flags,
           PROCESS_INFORMATION &child);

/// Of a process that has ended. An exception becomes C's signal for it.
ExitStatus getExitStatus(HANDLE process);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_WINDOWS_SPAWN_H
