#include "Runtime/Platform/Posix/System.h"
#include "nn/Runtime/Platform/Process.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace nn::runtime {

const char *const descriptorFolder = "/proc/self/fd";

uint64_t countPageFaults(pid_t process) {
  char text[512];
  std::snprintf(text, sizeof text, "/proc/%d/stat", process);
  auto file = FileDescriptor::openToRead(text);
  text[std::max<ssize_t>(read(file.get(), text, sizeof text - 1), 0)] = '\0';
  // The four counts follow the name and seven other fields.
  char *field = std::strrchr(text, ')');
  for (int i = 0; field && i < 8; ++i)
    field = std::strchr(field + 1, ' ');
  uint64_t faults = 0;
  for (int i = 0; field && i < 4; ++i)
    faults += std::strtoull(field, &field, 10);
  return faults;
}

void setUpHelper(const char *name) { prctl(PR_SET_NAME, name); }
void forbidCoreFile() { prctl(PR_SET_DUMPABLE, 0); }

// Bionic has no secure_getenv.
const char *getTrustedEnvironment(const char *name) {
  return getauxval(AT_SECURE) ? nullptr : std::getenv(name);
}

// getrusage would count what the parent held when it started this process.
uint64_t peakResidentBytes() {
  std::ifstream status("/proc/self/status");
  uint64_t kilobytes = 0;
  for (std::string word; status >> word;)
    if (word == "VmHWM:")
      status >> kilobytes;
  return kilobytes << 10;
}

} // namespace nn::runtime
