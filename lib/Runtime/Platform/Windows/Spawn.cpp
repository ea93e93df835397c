#include "Spawn.h"

#include <csignal>

namespace nn::runtime {

/// By the rules with which the C library splits a command line.
static void appendQuoted(std::string &line, const std::string &word) {
  size_t backslashes = 0;
  line += '"';
  for (char letter : word) {
    if (letter == '"')
      line.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    line += letter;
  }
  line.append(backslashes, '\\').append("\" ");
}

bool spawn(const std::string &program, const Command &command,
           std::array<HANDLE, 3> streams, DWORD flags,
           PROCESS_INFORMATION &child) {
  std::string line;
  for (const std::string &word : command)
    appendQuoted(line, word);
  std::wstring wide(line.size() + 1, L'\0');
  MultiByteToWideChar(CP_UTF8, 0, line.c_str(), -1, wide.data(),
                      int(wide.size()));

  std::vector<Handle> copies;
  std::vector<HANDLE> inherited;
  for (HANDLE &stream : streams) {
    HANDLE self = GetCurrentProcess(), own = std::exchange(stream, nullptr);
    if (own != INVALID_HANDLE_VALUE &&
        DuplicateHandle(self, own, self, &stream, 0, true,
                        DUPLICATE_SAME_ACCESS))
      inherited.push_back(copies.emplace_back(stream).get());
  }
  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
  start.StartupInfo.hStdInput = streams[0];
  start.StartupInfo.hStdOutput = streams[1];
  start.StartupInfo.hStdError = streams[2];
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<std::byte> list(bytes);
  start.lpAttributeList =
      reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list.data());
  if (!succeeded(InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0,
                                                   &bytes)))
    return false;
  bool isStarted = succeeded(
      (inherited.empty() ||
       UpdateProcThreadAttribute(
           start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
           static_cast<void *>(inherited.data()),
           inherited.size() * sizeof(HANDLE), nullptr, nullptr)) &&
      CreateProcessW(WidePath(program.c_str()), wide.data(), nullptr, nullptr,
                     !inherited.empty(), flags | EXTENDED_STARTUPINFO_PRESENT,
                     nullptr, nullptr, &start.StartupInfo, &child));
  DeleteProcThreadAttributeList(start.lpAttributeList);
  return isStarted;
}

ExitStatus getExitStatus(HANDLE process) {
  DWORD code = 0;
  GetExitCodeProcess(process, &code);
  switch (code) {
  case EXCEPTION_ACCESS_VIOLATION:
  case EXCEPTION_IN_PAGE_ERROR:
  case EXCEPTION_STACK_OVERFLOW:
    return {.signal = SIGSEGV};
  case EXCEPTION_ILLEGAL_INSTRUCTION:
    return {.signal = SIGILL};
  case EXCEPTION_INT_DIVIDE_BY_ZERO:
    return {.signal = SIGFPE};
  default:
    return {.code = int(code)};
  }
}

} // namespace nn::runtime
