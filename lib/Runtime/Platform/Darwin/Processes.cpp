#include "Runtime/Platform/Posix/System.h"
#include "Runtime/Platform/SystemFiles.h"
#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/Process.h"

#include <TargetConditionals.h>
#include <cstdlib>
#include <sys/resource.h>
#include <unistd.h>

#if TARGET_OS_OSX
#include <libproc.h>
#endif

namespace nn::runtime {

const char *const descriptorFolder = "/dev/fd";

uint64_t countPageFaults([[maybe_unused]] pid_t process) {
#if TARGET_OS_OSX
  if (proc_taskinfo task{};
      proc_pidinfo(process, PROC_PIDTASKINFO, 0, &task, sizeof task) > 0)
    return task.pti_faults;
#endif
  return 0;
}

void setUpHelper(const char *) { removeCodeFile(ownProgramPath()); }

void forbidCoreFile() {
  rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

// On macOS the runtime holds its helper, and on iOS an app may start none.
std::string findShippedHelper(const char *) { return ""; }

const char *getTrustedEnvironment(const char *name) {
  return issetugid() ? nullptr : std::getenv(name);
}

uint64_t peakResidentBytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

} // namespace nn::runtime
