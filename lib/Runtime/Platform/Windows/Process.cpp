#include "Spawn.h"

#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <psapi.h>
#include <shellapi.h>

namespace nn::runtime {

const char *ExitStatus::signalName() const {
  return signal == SIGSEGV  ? "SEGV"
         : signal == SIGILL ? "ILL"
         : signal == SIGFPE ? "FPE"
                            : nullptr;
}

const char *ExitStatus::signalDescription() const {
  return "Unhandled exception";
}

ChildProcess::~ChildProcess() {
  if (id != 0 && TerminateProcess(std::bit_cast<HANDLE>(id), 1))
    wait();
}

bool ChildProcess::start(Command command, Output output) {
  // Only the NNAPI library asks for it, which is not built here.
  if (output == Output::Captured) {
    errno = ENOSYS;
    return false;
  }
  PROCESS_INFORMATION child;
  if (!spawn(command[0] + ".exe", command,
             {GetStdHandle(STD_INPUT_HANDLE),
              GetStdHandle(output == Output::Inherited ? STD_OUTPUT_HANDLE
                                                       : STD_ERROR_HANDLE),
              GetStdHandle(STD_ERROR_HANDLE)},
             0, child))
    return false;
  CloseHandle(child.hThread);
  id = std::bit_cast<int64_t>(child.hProcess);
  return true;
}

std::optional<ExitStatus> ChildProcess::wait() {
  Handle child(std::bit_cast<HANDLE>(std::exchange(id, 0)));
  WaitForSingleObject(child.get(), INFINITE);
  return getExitStatus(child.get());
}

void replaceProcess(Command command) {
  if (ChildProcess child;
      child.start(std::move(command), ChildProcess::Output::Inherited)) {
    ExitStatus status = child.wait().value_or(ExitStatus{.code = 1});
    std::exit(status.signal ? 1 : status.code);
  }
}

// Those of `main` are in a code page that lacks most letters.
Command getArguments(int, char **) {
  int count = 0;
  std::unique_ptr<wchar_t *, decltype(&LocalFree)> words(
      CommandLineToArgvW(GetCommandLineW(), &count), LocalFree);
  Command arguments;
  for (const wchar_t *word : std::span(words.get(), count).subspan(count > 0)) {
    std::string text(3 * std::wcslen(word) + 1, '\0');
    WideCharToMultiByte(CP_UTF8, 0, word, -1, text.data(), int(text.size()),
                        nullptr, nullptr);
    arguments.emplace_back(text.c_str());
  }
  return arguments;
}

uint64_t peakResidentBytes() {
  PROCESS_MEMORY_COUNTERS counters{};
  GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters.PeakWorkingSetSize;
}

} // namespace nn::runtime
