#include "Cgroup.h"

#include "Runtime/Support/Text.h"
#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/Platform/Paths.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

namespace nn::runtime {

/// Adds nothing if there is no such file.
static void appendFile(std::span<char> text, const char *folder,
                       const char *name) {
  Path path;
  formatText(path, "%s/%s", folder, name);
  auto file = FileDescriptor::openToRead(path.data());
  text = text.subspan(std::strlen(text.data()));
  ssize_t length = file ? read(file.get(), text.data(), text.size() - 1) : 0;
  text[std::max<ssize_t>(length, 0)] = '\0';
}

/// A group has the files of one version, which give a quota and a period. No
/// limit is written as "max" or -1.
static uint32_t readQuota(const char *folder) {
  char text[64] = "", *rest = nullptr;
  for (const char *name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
    appendFile(text, folder, name);
  long long quota = std::strtoll(text, &rest, 10);
  long long period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0)
    return UINT32_MAX;
  return std::min<long long>((quota - 1) / period + 1, UINT32_MAX);
}

uint32_t cgroupCpuLimit(const char *root) {
  // Each is "id:controllers:group". Version 2 lists no controllers.
  char lines[4096] = "";
  appendFile(lines, root, "proc/self/cgroup");
  uint32_t limit = UINT32_MAX;
  for (const char *controllers : {"::", ":cpu:", ":cpu,cpuacct:"}) {
    Path folder;
    formatText(folder, "%s/sys/fs/cgroup%s", root,
               controllers[1] == ':' ? "" : "/cpu");
    char *group = folder.data() + std::strlen(folder.data());
    if (const char *found = std::strstr(lines, controllers))
      appendText(folder, "%s", found + std::strlen(controllers));
    for (char *end = group + std::strcspn(group, "\n"); end;
         end = std::strrchr(group, '/')) {
      *end = '\0';
      limit = std::min(limit, readQuota(folder.data()));
    }
  }
  return limit;
}

} // namespace nn::runtime
